include:
  - lib.back
own: {{ sls }}
