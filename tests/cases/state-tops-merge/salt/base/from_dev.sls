base-named-by-dev:
  test.nop: []
