include: []
b-base: test.nop
