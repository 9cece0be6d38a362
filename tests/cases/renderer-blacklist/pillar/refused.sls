#!json
{"sum": 2}
