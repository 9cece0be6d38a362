include: ["m001.[ab]"]
a-dev: test.nop
