#!jinja|yaml|stateconf -ps
.{{ 'first' }}: test.nop
.last: {test.nop: [require: [test: .first]]}
