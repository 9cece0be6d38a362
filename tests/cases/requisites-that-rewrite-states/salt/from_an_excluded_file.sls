include: [sender]
exclude: [{sls: sender}]

a:
  test.nop: []
