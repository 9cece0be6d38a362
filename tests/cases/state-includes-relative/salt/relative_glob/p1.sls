p1: test.nop
