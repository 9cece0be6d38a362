p: [{"p": 1}, 3]
q: false
