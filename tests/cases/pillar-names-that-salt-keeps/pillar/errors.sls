_errors: [mine]
