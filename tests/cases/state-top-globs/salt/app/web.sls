app-web: test.nop
