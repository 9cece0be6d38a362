list: []
