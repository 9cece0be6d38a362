include: [".b", {"base": "m001.a"}]
c-dev: test.nop
