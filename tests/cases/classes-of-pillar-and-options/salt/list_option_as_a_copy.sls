shown:
  test.nop:
    - value: [{{ opts.master | list }}, {{ opts.master | json }}, {{ opts.nodegroups }}]
