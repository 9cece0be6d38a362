value:
  test.nop:
    - value: x{% for i in nope %}{{ i }}{% endfor %}
