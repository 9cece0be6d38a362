a:
  test.nop:
    - name: alpha

b:
  test.nop:
    - require_in: [{test: alpha}]

c:
  test.nop:
    - require_in: [{test: a}]

d:
  test.nop:
    - require_in: [{test: alpha}]
