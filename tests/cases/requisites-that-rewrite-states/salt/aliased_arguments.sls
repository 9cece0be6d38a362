a:
  test.nop: &shared
    - comment: x
b:
  test.nop: *shared
