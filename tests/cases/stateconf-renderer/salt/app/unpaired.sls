#!stateconf yaml
.only: test.nop
