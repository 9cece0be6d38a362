/etc/a:
  file.managed:
    - template: jinja
    - source: salt://show.j2
    - pillar: {}
