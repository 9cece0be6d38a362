job:
  test.nop:
    - names: ab
