job:
  test.nop:
    - names:
