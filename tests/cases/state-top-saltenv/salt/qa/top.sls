qa:
  '*':
    - from_qa
prod:
  'db*':
    - from_qa
