a:
  test.nop:
    - names: [x, {x: [{comment: again}]}]
