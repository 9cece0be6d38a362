include: [early]
job:
  test.nop:
    - own: 1
    - require: [test: l*]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
