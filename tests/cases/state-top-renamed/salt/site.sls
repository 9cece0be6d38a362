include:
  - tops.*
base:
  '*':
    - one
