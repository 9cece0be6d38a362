include: [lib]
job:
  test.nop:
    - require: [5]
