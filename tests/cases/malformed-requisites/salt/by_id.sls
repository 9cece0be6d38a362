include: [lib]
job:
  test.nop:
    - require: [id: first]
