given: {{ given | default(0) }}
include: [{"m003.d": {"defaults": {"given": 9}}}]
