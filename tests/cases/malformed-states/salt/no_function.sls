job:
  test:
    - name: x
