#!yaml_jinja
sum: {{ 1 + 1 }}
