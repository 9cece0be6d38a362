/etc/a:
  file.managed:
    - template: jinja
    - source: [salt://absent.j2]
/etc/b:
  file.managed:
    - template: jinja
    - source: salt://absent.j2
