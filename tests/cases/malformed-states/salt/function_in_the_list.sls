job:
  test:
    - name: x
    - nop
