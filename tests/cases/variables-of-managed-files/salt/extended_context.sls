/etc/a:
  file.managed:
    - template: jinja
    - source: salt://show.j2
    - context: {port: 1}

extend:
  /etc/a:
    file:
      - context: {port: 2}
