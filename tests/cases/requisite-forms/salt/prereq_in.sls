include: [early]
job:
  test.nop:
    - own: 1
    - prereq_in: [test: early]
late:
  test.nop:
    - lent: 2
later:
  cmd.run:
    - name: date
