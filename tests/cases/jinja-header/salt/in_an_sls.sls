#jinja2: {"variable_start_string": "<<", "variable_end_string": ">>"}
sum-<< 1 + 1 >>:
  test.nop:
    - kept: '{{ kept }}'
