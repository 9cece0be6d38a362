include: [lib]
job:
  test.nop:
    - require: [test: 5]
