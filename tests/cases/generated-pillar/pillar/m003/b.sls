q: [1, 3]
r: {"r": {"p": "", "q": ["x"]}, "p": 4}
given: {{ given | default(0) }}
include: ["m003.*"]
