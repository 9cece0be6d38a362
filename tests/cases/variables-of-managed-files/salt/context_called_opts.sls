/etc/app.conf:
  file.managed:
    - template: jinja
    - source: salt://whole.j2
    - context: {opts: -Xmx1g}
