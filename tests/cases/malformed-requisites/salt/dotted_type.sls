include: [lib]
job:
  test.nop:
    - require: [test.nop: first]
