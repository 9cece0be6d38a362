job:
  test.nop: x
