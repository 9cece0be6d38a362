early: test.nop
