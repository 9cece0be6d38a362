a:
  test.nop:
    - comment: first

b:
  test.nop:
    - use: [a]

c:
  test.nop:
    - use: [b]
