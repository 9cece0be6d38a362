include: [early]
job:
  test.nop:
    - own: 1
    - onchanges: [cmd: later]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
