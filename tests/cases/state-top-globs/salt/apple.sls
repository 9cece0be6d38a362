apple: test.nop
