web1: {}
