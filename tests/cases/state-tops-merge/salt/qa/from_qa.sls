qa-named-by-qa:
  test.nop: []
