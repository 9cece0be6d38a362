include:
  - lib.back
own: test.nop
