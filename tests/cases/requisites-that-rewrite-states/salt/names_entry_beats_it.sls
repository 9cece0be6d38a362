a:
  test.nop:
    - names: [one, {two: [{require: [c]}]}]

b:
  test.nop:
    - require_in: [{test: a}]

c:
  test.nop: []
