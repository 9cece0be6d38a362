#!yamlex
/etc/notice:
  file.managed:
    - source: salt://notice.jinja
    - template: jinja
    - context: {title: Notice, signed: 2025-06-01}
