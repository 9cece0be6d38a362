a:
  test.nop: []

b:
  test.nop: []

extend:
  a:
    cmd.run:
      - name: 'true'
      - require_in: [b]
