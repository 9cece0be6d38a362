#!json_jinja
{"sum": {{ 1 + 1 }}}
