include: [lib]
job:
  test.nop:
    - require: []
