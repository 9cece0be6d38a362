a: &body
  test.nop: []
b: *body
