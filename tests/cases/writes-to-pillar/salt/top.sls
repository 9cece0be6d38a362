base:
  '*':
    - first
    - second
