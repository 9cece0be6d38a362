ssh-of-the-formula: test.nop
