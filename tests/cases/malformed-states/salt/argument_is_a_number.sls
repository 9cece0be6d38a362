job:
  test.nop:
    - 5
