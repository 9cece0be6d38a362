include: [lib]
job: test.nop
extend:
