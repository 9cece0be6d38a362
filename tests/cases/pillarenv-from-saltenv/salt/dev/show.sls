show:
  test.nop:
    - app: {{ pillar['app'] | json }}
