job:
  test.nop:
    name: x
