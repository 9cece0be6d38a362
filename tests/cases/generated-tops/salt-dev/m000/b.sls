include: []
b-dev: test.nop
