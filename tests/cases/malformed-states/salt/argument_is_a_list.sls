job:
  test.nop:
    - [a, b]
