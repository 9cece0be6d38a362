a:
  test.nop:
    - comment: x
    - require: [b]

b:
  test.nop: []

c:
  test.nop: []

extend:
  a:
    test.succeed_with_changes:
      - comment: y
      - require: [c]
