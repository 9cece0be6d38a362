job:
  test.nop:
    -
