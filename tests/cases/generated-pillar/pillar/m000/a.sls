q: {"q": 2}
given: {{ given | default(0) }}
include: [{".d": {"key": "p", "defaults": {"given": 2}}}]
