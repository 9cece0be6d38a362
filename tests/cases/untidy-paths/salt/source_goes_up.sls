/etc/app.conf:
  file.managed:
    - template: jinja
    - source: salt://app/../app/first
