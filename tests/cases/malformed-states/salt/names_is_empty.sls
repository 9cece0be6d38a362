job:
  test.nop:
    - names: []
