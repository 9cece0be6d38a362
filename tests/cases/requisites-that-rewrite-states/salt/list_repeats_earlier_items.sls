a:
  test.nop: []

b:
  test.nop: []

c:
  test.nop: []

d:
  test.nop:
    - require_in: [{test: a}, {test: b}, c]
