{% set chrony = salt['grains.filter_by']({
    'Debian': {'config': '/etc/chrony/chrony.conf', 'service': 'chrony'},
    'RedHat': {'config': '/etc/chrony.conf', 'service': 'chronyd'},
}) %}

system-timezone:
  timezone.system:
    - name: {{ pillar['timezone'] }}

chrony:
  pkg.installed: []
  file.managed:
    - name: {{ chrony.config }}
    - source: salt://baseline/files/chrony.conf.jinja
    - template: jinja
    - require:
      - pkg: chrony
  service.running:
    - name: {{ chrony.service }}
    - enable: true
    - watch:
      - file: chrony
