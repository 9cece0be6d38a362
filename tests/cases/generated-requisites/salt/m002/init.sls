include: [.more]
c: {file.managed: [{"names": ["/c2", {"/c1": [{"user": "own"}]}]}, {"onfail_all": [{"test": "d"}, {"id": "a"}]}]}
e: {cmd.run: [{"name": "/e"}, {"onchanges": [{"test": "d"}, {"test": "d"}]}]}
