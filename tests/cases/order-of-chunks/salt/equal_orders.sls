b:
  test.nop:
    - order: 5

a:
  test.nop:
    - order: 5

c:
  cmd.run:
    - order: 5
