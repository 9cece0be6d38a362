a:
  test.nop:
    - order: last

b:
  test.nop:
    - order: -1

c:
  test.nop:
    - order: first

d:
  test.nop: []

e:
  test.nop:
    - order: 1.5

f:
  test.nop:
    - order: true

g:
  test.nop:
    - order: null
