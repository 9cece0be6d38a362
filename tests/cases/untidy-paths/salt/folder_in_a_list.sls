/etc/app.conf:
  file.managed:
    - template: jinja
    - source: [salt://app, salt://app/second]
