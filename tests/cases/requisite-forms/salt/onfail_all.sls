include: [early]
job:
  test.nop:
    - own: 1
    - onfail_all: [test: late, cmd: later]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
