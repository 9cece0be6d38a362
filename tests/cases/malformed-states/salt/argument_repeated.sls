job:
  test.nop:
    - a: 1
    - a: 2
