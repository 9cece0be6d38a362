include:
  - itself
own: {{ sls }}
