#!stateconf -o
.first: {test.nop: [require: [test: .second]]}
.second: test.nop
