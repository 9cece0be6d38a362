a:
  test.nop:
    - name: same
    - comment: same

b:
  test.nop:
    - require_in: [{test: same}]
