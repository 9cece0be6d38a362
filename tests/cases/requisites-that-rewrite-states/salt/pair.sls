left:
  test.nop: []

right:
  test.nop: []
