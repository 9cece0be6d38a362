#!jinja|json
{"os": {{ grains['os'] | json }}, "squares": [{% for n in range(3) %}{{ n * n }}{{ ',' if not loop.last }}{% endfor %}]}
