a:
  test.nop:
    - name: alpha

extend:
  alpha:
    test:
      - comment: found
