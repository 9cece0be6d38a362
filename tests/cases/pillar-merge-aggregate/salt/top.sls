base:
  '*':
    - idle
