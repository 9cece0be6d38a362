a: {cmd.run: [{"order": 10001}, {"use": [{"test": "/e1"}]}], pkg.installed: []}
e: {test.nop: [{"names": [{"/e2": [{"onfail_in": [{"cmd": "a"}, {"cmd": "a"}]}]}, {"/e1": [{"onfail_in": [{"cmd": "a"}, {"cmd": "a"}]}]}]}, {"order": 10001}, {"group": "e"}]}
extend: {"b": {"test.nop": [{"order": 10001}]}}
