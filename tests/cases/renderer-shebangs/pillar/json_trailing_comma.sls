#!json
{"a": 1,}
