a:
  test.nop:
    - require: [d]

b:
  test.nop: []

c:
  test.nop: []

d:
  test.nop:
    - require: [e]

e:
  test.nop: []
