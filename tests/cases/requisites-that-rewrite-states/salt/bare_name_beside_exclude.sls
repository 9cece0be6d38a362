exclude: [{id: other}]

a:
  test.nop:
    - name: alpha

b:
  test.nop:
    - require_in: [alpha]
