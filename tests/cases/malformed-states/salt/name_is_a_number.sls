job:
  test.nop:
    - name: 5
