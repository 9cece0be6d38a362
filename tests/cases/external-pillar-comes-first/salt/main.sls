received:
  test.nop:
    - keys: {{ pillar | sort | json }}
