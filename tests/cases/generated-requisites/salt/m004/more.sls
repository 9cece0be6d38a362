c: {test.nop: [{"name": "/c"}, {"require_any": [{"test": "a"}, "d"]}]}
a: {test.nop: [{"names": [{"/a2": [{"prereq_in": [{"id": "b"}, "/b"]}]}, "/a1"]}, {"prereq": [{"test": "e"}, {"file": "d"}]}, {"watch": [{"id": "b"}]}]}
exclude: [{"id": "c"}]
