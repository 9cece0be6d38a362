include: [lib]
job: test.nop
exclude:
  - lib
