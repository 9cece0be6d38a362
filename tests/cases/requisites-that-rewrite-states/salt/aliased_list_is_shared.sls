z:
  test.nop: []

a:
  test.nop:
    - require: &first [z]

b:
  test.nop:
    - require: *first

c:
  test.nop:
    - require_in: [{test: a}]
