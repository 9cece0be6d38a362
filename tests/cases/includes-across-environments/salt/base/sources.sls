/etc/by-query:
  file.managed:
    - source: salt://note.jinja?saltenv=dev
    - template: jinja
/etc/by-argument:
  file.managed:
    - source: salt://note.jinja
    - saltenv: dev
    - template: jinja
/etc/own:
  file.managed:
    - source: salt://note.jinja
    - template: jinja
