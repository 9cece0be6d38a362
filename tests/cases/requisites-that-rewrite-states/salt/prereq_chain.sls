a:
  test.nop:
    - prereq: [b]

b:
  test.nop:
    - prereq: [c]

c:
  test.nop:
    - require: [d]

d:
  test.nop: []
