include: [".b"]
c-dev: test.nop
