common-dev: test.nop
