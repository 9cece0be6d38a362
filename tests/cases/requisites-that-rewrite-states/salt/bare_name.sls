a:
  test.nop:
    - name: alpha

b:
  test.nop:
    - onfail_in: [alpha, nobody]
