common-base: test.nop
