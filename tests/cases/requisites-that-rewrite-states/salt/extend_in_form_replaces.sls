a:
  test.nop:
    - require_in: [b]

b:
  test.nop: []

c:
  test.nop: []

extend:
  a:
    test:
      - require_in: [c]
