value:
  test.nop:
    - value: {{ salt['pillar.get']('site') }}
