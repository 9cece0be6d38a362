first:
  test.nop:
    - seen: {% include "write.jinja" %}
