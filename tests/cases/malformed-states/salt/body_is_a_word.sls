job: nop
