qa:
  'db*':
    - app
