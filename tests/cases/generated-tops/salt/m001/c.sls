include: ["m001.b", ".c"]
c-base: test.nop
