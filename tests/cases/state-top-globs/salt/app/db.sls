app-db: test.nop
