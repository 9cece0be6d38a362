idle:
  test.nop: []
