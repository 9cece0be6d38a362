sender:
  test.nop:
    - require_in: [{test: a}]
