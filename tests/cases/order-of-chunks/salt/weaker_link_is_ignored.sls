a:
  test.nop:
    - order: 50
    - watch: [z]

b:
  test.nop:
    - order: 1
    - require: [z]

c:
  test.nop:
    - order: 20

z:
  test.nop: []
