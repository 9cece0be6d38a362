include: lib.upper
own: test.nop
