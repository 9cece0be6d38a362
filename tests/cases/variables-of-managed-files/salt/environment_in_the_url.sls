/etc/a:
  file.managed:
    - template: jinja
    - source: salt://where.j2?saltenv=dev
