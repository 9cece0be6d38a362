value:
  test.nop:
    - value: x{{ nope }}
