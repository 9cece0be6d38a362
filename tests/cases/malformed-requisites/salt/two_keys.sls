include: [lib]
job:
  test.nop:
    - require: [{test: first, sls: lib}]
