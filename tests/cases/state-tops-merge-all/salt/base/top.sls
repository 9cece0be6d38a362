base:
  '*':
    - from_base
dev:
  'web*':
    - from_base
