job:
  test.nop:
    - order: soon
other: test.nop
