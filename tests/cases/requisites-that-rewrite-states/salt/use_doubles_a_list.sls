a:
  test.nop:
    - require_any: [z]

b:
  test.nop: []

c:
  test.nop:
    - use: [a, b]

z:
  test.nop: []
