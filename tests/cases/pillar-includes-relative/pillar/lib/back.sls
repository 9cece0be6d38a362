include:
  - circle
back: {{ sls }}
