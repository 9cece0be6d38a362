#!jinja
sum: {{ 1 + 1 }}
