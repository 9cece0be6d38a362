hit:
  test.nop: []
