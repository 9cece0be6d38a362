#!stateconf -o
.first: {test.nop: [names: [a, b]]}
