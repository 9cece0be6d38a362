#!jinja|json
{{ {'on-' ~ grains['os']: {'test.nop': [{'from': sls}]}} | json }}
