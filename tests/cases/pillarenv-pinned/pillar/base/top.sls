base:
  '*':
    - app
qa:
  'web*':
    - extra
