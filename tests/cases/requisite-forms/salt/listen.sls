include: [early]
job:
  test.nop:
    - own: 1
    - listen: [test: late]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
