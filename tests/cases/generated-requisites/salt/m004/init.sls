include: [.more]
e: {test.nop: []}
b: {test.nop: [{"name": "/b"}]}
d: {file.managed: [{"watch": ["/a1", {"test": "e"}]}, {"onfail": ["/a1"]}]}
exclude: [{"id": "e"}]
