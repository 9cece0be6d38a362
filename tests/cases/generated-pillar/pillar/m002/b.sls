s: &shared {"p": {}, "q": {}}
u: *shared
include: [{".a": {"defaults": {"given": 4}}}]
