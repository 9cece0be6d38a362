base:
  'web*':
    - two
