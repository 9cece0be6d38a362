include: [pair]

a:
  test.nop: []

b:
  test.nop: []

d:
  test.nop:
    - require_in: [{test: a}, {sls: pair}, {test: b}]
