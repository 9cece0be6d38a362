include: [lib]
job: test.nop
exclude:
  - id: absent
