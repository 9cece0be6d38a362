#!json
{"second": {"test.nop": [{"require": [{"test": "first"}]}]}, "first": {"test": ["nop"]}}
