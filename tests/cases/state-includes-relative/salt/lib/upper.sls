upper: test.nop
