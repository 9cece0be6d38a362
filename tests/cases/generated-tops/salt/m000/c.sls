include: [".b", {"dev": "m000.c"}]
c-base: test.nop
