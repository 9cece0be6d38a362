__job:
  test.nop: []
other: test.nop
