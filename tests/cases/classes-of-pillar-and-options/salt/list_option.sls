shown:
  test.nop:
    - value: {{ opts.master }}
