include: [lib]
job: test.nop
extend:
  first:
    test:
      - names: [a, b]
