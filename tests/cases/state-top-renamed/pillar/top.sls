base:
  '*':
    - unused
