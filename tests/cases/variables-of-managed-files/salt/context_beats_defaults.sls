/etc/a:
  file.managed:
    - template: jinja
    - source: salt://show.j2
    - port: 1
    - defaults: {port: {a: 1}, user: nobody}
    - context: {port: {b: 2}, name: other}
