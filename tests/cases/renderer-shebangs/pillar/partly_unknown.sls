#!jinja|nonesuch|yaml
sum: {{ 1 + 1 }}
