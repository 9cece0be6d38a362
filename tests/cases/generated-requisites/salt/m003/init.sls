include: [.more]
c: {file.managed: [{"name": "/c"}, {"order": 10001}, {"group": "c"}, {"require": ["a"]}]}
a: {test.nop: [{"name": "/a"}, {"listen_in": [{"id": "e"}]}]}
d: {test.nop: [{"require": [{"test": "a"}]}, {"prereq": ["e"]}]}
