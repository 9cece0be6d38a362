dev-named-by-dev:
  test.nop: []
