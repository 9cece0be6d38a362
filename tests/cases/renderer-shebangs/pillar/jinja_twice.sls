#!jinja|jinja|yaml
sum: {{ '{{ 1 + 1 }}' }}
