ssh-of-the-site: test.nop
