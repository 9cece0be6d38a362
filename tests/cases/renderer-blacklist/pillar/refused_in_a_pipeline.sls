#!jinja|json
{"sum": {{ 1 + 1 }}}
