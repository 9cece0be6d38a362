include: [lib]
job:
  test.nop:
    - onchanges: first
