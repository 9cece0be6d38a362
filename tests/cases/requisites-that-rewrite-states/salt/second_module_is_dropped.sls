a:
  test.nop: []

b:
  test.nop:
    - require_in: [{test: a}]

c:
  test.nop:
    - require_in: [{cmd: a}]
