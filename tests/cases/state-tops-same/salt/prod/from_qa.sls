prod-named-by-qa:
  test.nop: []
