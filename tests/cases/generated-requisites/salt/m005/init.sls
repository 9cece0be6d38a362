include: [.more]
b: {test.nop: []}
c: {test.nop: [{"names": ["/c2", "/c1"]}, {"order": 10001}, {"group": "c"}, {"prereq": [{"id": "a"}]}, {"onchanges": [{"test": "b"}, "b"]}]}
