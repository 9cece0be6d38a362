include: [{"base": "m000.c"}]
a-dev: test.nop
