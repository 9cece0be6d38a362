include: [lib]
job:
  test.nop:
    - require: [test: job]
