#!json
{"b": 1.0, "a": [true, null, "010", 1e3], "text": "{{ kept }} \u00e9"}
