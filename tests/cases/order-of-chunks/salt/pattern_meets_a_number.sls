a:
  test.nop:
    - names: [80]

b:
  test.nop: []

c:
  test.nop:
    - require: [{test: 'b*'}]
