r: {}
q: {"p": [1]}
include: [{"m003.a": {"defaults": {"given": 3}}}]
