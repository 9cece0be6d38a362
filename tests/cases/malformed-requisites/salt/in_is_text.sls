include: [lib]
job:
  test.nop:
    - require_in: first
