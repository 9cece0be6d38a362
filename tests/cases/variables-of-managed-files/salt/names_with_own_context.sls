/etc/a:
  file.managed:
    - template: jinja
    - source: salt://show.j2
    - names: [/etc/b, {/etc/c: [{context: {port: 3}}]}]
