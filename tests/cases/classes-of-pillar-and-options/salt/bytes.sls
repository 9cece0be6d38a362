shown:
  test.nop:
    - value: {{ pillar.greeting | upper }}
