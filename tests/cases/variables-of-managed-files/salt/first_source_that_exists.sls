/etc/a:
  file.managed:
    - template: jinja
    - source: [salt://absent.j2, salt://show.j2]
