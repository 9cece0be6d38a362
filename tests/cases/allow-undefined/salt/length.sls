value:
  test.nop:
    - value: {{ nope | length }}
