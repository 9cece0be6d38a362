base:
  '*':
    - site
    - calls
