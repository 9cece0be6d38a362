value:
  test.nop:
    - value: {{ 'y' if nope else 'n' }}
