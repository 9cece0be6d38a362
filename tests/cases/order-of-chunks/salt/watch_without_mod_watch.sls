z:
  test.nop: []

y:
  test.nop: []

a:
  file.absent:
    - name: /tmp/a
    - watch: [z]
    - require: [y]
    - watch_any: [y]
