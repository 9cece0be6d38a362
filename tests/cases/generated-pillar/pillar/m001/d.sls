q: {"p": {"q": [3]}}
p: {"q": [1, 2]}
given: {{ given | default(0) }}
t: &shared {"p": {}, "q": {"q": false, "r": [3]}}
u: {<<: *shared, q: 0}
