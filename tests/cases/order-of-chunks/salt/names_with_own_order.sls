a:
  test.nop:
    - names: [z, y, z, {x: [{order: 1}]}]

b:
  test.nop:
    - order: last
    - names: [q, p]
