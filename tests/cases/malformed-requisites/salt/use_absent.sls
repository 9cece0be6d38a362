include: [lib]
job:
  test.nop:
    - use: [test: absent]
