include: [lib]
job: test.nop
extend:
  renamed:
    test:
      - extra: 1
