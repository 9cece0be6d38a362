base-named-by-base:
  test.nop: []
