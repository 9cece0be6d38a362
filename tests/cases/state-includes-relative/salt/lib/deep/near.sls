near: test.nop
