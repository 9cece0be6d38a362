app-init: test.nop
