second:
  test.nop:
    - seen: {% include "write.jinja" %}
