value:
  test.nop:
    - value: {{ nope | default('d') }}
