include: ["m000.b", {"dev": "m000.c"}]
a-base: test.nop
