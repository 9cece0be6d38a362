include: [{"base": "m001.a"}, ".a"]
b-dev: test.nop
