include: [lib]
job: test.nop
extend:
  first:
    test.succeed_with_changes: []
