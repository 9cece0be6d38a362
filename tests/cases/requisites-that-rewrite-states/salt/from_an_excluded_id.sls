include: [sender]
exclude: [{id: sender}]

a:
  test.nop: []
