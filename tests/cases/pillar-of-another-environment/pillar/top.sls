base: {'*': [app], db1: [borrowed]}
