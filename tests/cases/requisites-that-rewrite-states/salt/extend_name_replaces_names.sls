a:
  test.nop:
    - names: [one, two]

extend:
  a:
    test:
      - name: three
