r: ["x", 2]
u: &shared {"p": {}, "q": null}
s: {<<: *shared, q: 0}
include: ["m002.b"]
