a:
  test.nop:
    - prereq: [b, {test: c}]

b:
  test.nop:
    - require: [d]

c:
  test.nop: []

d:
  test.nop: []
