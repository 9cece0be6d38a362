#!stateconf -G yaml -o . jinja -s
.{{ 'only' }}: test.nop
