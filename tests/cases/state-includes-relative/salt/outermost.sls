outermost: test.nop
