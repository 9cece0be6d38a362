include:
own: test.nop
