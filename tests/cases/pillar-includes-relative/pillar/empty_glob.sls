include:
  - none.*
own: {{ sls }}
