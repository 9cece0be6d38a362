include: [.more]
c: {test.nop: []}
d: {test.nop: [{"order": 1}, {"user": "d"}, {"watch_any": [{"test": "a"}, {"test": "a"}]}, {"listen": [{"test": "a"}]}]}
a: {test.nop: [{"order": 10001}]}
