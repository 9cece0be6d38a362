q: []
r: {"p": {"r": [], "p": 1}}
given: {{ given | default(0) }}
t: &shared {"p": [], "q": []}
s: {<<: *shared, q: 0}
include: [{".d": {"defaults": {"given": 6}}}]
