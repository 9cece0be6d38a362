given: {{ given | default(0) }}
t: &shared {"p": {"q": [1, 3]}, "q": {}}
u: {<<: *shared, q: 0}
