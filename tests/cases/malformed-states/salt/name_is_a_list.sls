job:
  test.nop:
    - name: [a, b]
