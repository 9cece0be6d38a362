r: {}
given: {{ given | default(0) }}
