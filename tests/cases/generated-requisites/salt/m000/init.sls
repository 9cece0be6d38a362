include: [.more]
d: {cmd.run: [{"user": "d"}, {"require": [{"file": "a"}]}]}
a: {file.directory: [{"names": ["/a2", "/a1"]}, {"order": "last"}]}
extend: {"d": {"cmd.run": [{"order": -1}, {"group": "d"}]}}
