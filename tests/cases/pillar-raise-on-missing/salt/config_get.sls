value:
  test.nop:
    - value: x{{ salt['config.get']('nope') }}
