include: ["m001.a", ".a"]
a-base: test.nop
