/etc/app.conf:
  file.managed:
    - source:
      - salt://app/app.conf.bak
      - salt://app/app.conf
    - template: jinja
