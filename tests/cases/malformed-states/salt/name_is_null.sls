job:
  test.nop:
    - name:
