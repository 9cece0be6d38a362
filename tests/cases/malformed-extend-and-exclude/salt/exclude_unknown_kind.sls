include: [lib]
job: test.nop
exclude:
  - name: renamed
