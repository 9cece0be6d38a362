include: [lib]
job:
  test.nop:
    - require: [test: {a: b}]
