/etc/a:
  file.managed:
    - template: jinja
    - source: salt://paths.j2
    - context: {sls: web.site}
