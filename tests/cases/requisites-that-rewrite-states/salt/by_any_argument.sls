a:
  test.nop:
    - comment: marker

b:
  test.nop:
    - watch_in: [{test: marker}]
