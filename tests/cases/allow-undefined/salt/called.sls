value:
  test.nop:
    - value: {{ nope() }}
