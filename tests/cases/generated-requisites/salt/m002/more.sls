d: {test.nop: [{"order": 1}]}
a: {file.managed: [{"onchanges_in": [{"sls": "m002.more"}]}]}
