include: [lib]
job:
  test.nop:
    - require: [test: null]
