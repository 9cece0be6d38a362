value:
  test.nop:
    - value: x{{ salt['pillar.get']('site:nope') }}
