{% set text %}
{% for n in [1, 2] %}
  {% if n %}
line {{ n }}
  {% endif %}
{% endfor %}
end
{% endset %}
text: {{ text | json }}
