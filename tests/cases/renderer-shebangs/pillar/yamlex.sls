#!yamlex
octal: 010
switch: on
list: !aggregate one
list: !aggregate two
map: !aggregate {a: 1}
map: !aggregate {b: 2}
