base:
  '*':
    - {{ grains['id'] }}
dev:
  any_env:
    - common
