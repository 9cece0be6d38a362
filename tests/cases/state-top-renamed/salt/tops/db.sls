base:
  'db*':
    - three
