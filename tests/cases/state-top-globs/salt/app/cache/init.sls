app-cache-init: test.nop
