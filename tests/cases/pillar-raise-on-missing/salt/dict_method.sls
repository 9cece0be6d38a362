value:
  test.nop:
    - value: {{ pillar.get('nope') }}
