value:
  test.nop:
    - value: {{ salt['pillar.get']('nope', 'fallback') }}
