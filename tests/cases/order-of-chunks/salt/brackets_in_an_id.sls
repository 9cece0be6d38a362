'a[1]':
  test.nop:
    - require_in: [b]

b:
  test.nop: []
