include:
  - webtop
base:
  '*':
    - one
