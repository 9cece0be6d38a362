app-fallback: test.nop
