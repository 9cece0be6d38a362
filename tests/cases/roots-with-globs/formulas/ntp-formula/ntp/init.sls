ntp: test.nop
