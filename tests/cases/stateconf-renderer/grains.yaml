alone: {}
extended: {}
started: {}
taken: {}
