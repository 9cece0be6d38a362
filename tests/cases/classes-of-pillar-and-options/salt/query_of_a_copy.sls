shown:
  test.nop:
    - value: {{ salt.pillar.get('app') | json_query('length(users)') }} {{ pillar.app | json_query('type(users)') }}
