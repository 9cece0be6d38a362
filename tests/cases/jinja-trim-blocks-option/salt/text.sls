{% set text %}
{% for n in [1, 2] %}
  {% if n %}
line {{ n }}
  {% endif %}
{% endfor %}
end
{% endset %}
/etc/text:
  file.managed:
    - source: salt://text.jinja
    - template: jinja
    - in_the_sls: {{ text | json }}
