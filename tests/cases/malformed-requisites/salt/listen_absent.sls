include: [lib]
job:
  test.nop:
    - listen: [test: absent]
