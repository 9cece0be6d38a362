r: {"r": [], "p": 1}
given: {{ given | default(0) }}
