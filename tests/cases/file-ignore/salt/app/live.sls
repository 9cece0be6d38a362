live: test.nop
