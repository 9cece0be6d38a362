extend: {"a": {"test.nop": [{"order": 1.5}, {"group": "a"}]}}
