dev:
  '*':
    - app
base:
  'web*':
    - extra
