base: {'*': [notice]}
