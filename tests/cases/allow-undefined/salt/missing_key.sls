value:
  test.nop:
    - value: x{{ pillar['nope'] }}
