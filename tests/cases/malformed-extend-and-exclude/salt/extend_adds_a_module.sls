include: [lib]
job: test.nop
extend:
  first:
    cmd.run:
      - name: date
