base:
  '*':
    - calls
