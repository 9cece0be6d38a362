include: [lib]
job: test.nop
exclude: first
