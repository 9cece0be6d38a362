base:
  '*':
    - text
