first:
  test.nop:
    - name: renamed
