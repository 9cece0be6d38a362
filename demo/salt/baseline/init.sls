include:
  - .users
  - .ssh
  - .time

baseline-packages:
  pkg.installed:
    - pkgs: {{ pillar['packages'] | json }}

/etc/motd:
  file.managed:
    - source: salt://baseline/files/motd.jinja
    - template: jinja
    - mode: '0644'
