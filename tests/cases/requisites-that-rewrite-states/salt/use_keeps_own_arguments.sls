a:
  test.nop:
    - comment: first
    - result: true
    - require: [z]
    - require_any: [z]

b:
  test.nop:
    - changes: false
    - result: false

c:
  test.nop:
    - use: [{test: a}, b]
    - comment: own

z:
  test.nop: []
