include: [lib]
job:
  test.nop:
    - require_any: first
