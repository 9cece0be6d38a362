listing:
  test.nop:
    - files: {{ salt['cp.list_master'](prefix='app') | json }}
    - states: {{ salt['cp.list_states']() | select('match', 'app') | list | json }}
