include:
  - dev: tools
extend:
  tools:
    test.nop:
      - extended: true
