retired: test.nop
