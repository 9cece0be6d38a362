include: [lib]
job: test.nop
extend:
  first:
    - test.nop
