include: [lib]
job:
  test.nop:
    - require_in: [test.nop: first]
