draft: test.nop
