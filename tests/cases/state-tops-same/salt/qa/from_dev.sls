qa-named-by-dev:
  test.nop: []
