base: {'*': [licence, lease]}
