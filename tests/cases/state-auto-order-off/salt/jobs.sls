zebra: test.nop
apple: test.nop
mango:
  cmd.run:
    - name: date
closing:
  test.nop:
    - order: last
opening:
  test.nop:
    - order: 1
