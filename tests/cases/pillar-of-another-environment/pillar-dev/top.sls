dev: {'*': [app]}
