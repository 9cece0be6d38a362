base:
  '*':
    - from_dev
dev:
  '*':
    - from_dev
qa:
  '*':
    - from_dev
