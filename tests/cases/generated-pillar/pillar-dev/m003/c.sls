q: {"r": {}, "q": [3]}
given: {{ given | default(0) }}
include: ["m003.a", {".c": {"key": "p", "defaults": {"given": 5}}}]
