p2: test.nop
