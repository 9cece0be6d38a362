a:
  test.nop:
    - {comment: x, require: [c]}

b:
  test.nop:
    - require_in: [{test: a}]

c:
  test.nop: []
