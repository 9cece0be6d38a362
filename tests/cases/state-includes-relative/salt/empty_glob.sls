include:
  - none.*
own: test.nop
