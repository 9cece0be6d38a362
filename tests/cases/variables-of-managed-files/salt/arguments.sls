/etc/a:
  file.managed:
    - template: jinja
    - source: salt://show.j2
    - user: www
    - mode: 640
    - port: 80
    - makedirs: true
