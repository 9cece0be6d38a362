base: {'web*': [app]}
