/etc/app.conf:
  file.managed:
    - template: jinja
    - source: [salt://app//first, salt://./app/first, salt://app/second]
