a:
  test.nop: []

b:
  test.nop: []

c:
  test.nop:
    - prereq_in: [a, b]
