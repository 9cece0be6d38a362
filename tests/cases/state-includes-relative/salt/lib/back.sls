include:
  - circle
back: test.nop
