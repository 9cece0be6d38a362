include: [early]
job:
  test.nop:
    - own: 1
    - watch_any: [test: late, cmd: later]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
