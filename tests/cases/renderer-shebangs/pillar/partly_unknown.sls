#!jinja|jsno|yaml
sum: {{ 1 + 1 }}
