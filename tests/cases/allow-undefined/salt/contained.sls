value:
  test.nop:
    - value: {{ 1 in nope }}
