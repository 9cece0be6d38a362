job:
  - test.nop
