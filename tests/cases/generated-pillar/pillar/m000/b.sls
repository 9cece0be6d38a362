given: {{ given | default(0) }}
s: &shared {"p": {"p": [1, 2], "r": []}, "q": {}}
t: *shared
include: [{"m000.c": {"key": "s"}}, {".b": {"defaults": {"given": 1}}}]
