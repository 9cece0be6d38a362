p: 3
q: false
s: &shared {"p": {"r": [3]}, "q": false}
t: *shared
include: [{"m000.c": {"key": "p:q"}}]
