b: {file.directory: [], pkg.installed: []}
e: {test.nop: [{"onchanges": [{"test": "d"}]}]}
extend: {"c": {"file.managed": [{"name": "/c"}, {"group": "c"}, {"listen": [{"test": "absent"}]}]}}
