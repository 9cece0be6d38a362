job:
  test.nop.extra: []
