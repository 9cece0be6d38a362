{% for name in ['trim', 'trim-and-lstrip', 'delimiters', 'not-json', 'unknown-option', 'second-line', 'keep-newline', 'newlines'] %}
/etc/{{ name }}:
  file.managed:
    - source: salt://files/{{ name }}.jinja
    - template: jinja
{% endfor %}
