job:
  test.nop:
