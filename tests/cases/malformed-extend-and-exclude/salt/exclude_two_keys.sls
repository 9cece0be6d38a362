include: [lib]
job: test.nop
exclude:
  - {id: first, sls: lib}
