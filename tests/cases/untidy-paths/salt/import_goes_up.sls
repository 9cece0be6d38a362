{% from 'app/../app/map.jinja' import port %}
shown:
  test.nop:
    - value: {{ port }}
