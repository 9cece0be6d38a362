dev-named-by-base:
  test.nop: []
