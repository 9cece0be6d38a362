value:
  test.nop:
    - value: {{ nope + 1 }}
