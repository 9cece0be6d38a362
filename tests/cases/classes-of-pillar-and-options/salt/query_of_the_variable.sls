shown:
  test.nop:
    - value: {{ pillar.app | json_query('length(users)') }}
