base:
  '*':
    - app.{{ grains['id'] }}
    - app.backup
