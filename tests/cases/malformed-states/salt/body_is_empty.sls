job: {}
