base:
  '*':
    - {{ grains['id'] }}
