openssh-server:
  pkg.installed

sshd-config:
  file.managed:
    - name: /etc/ssh/sshd_config.d/10-site.conf
    - contents: |
        Port {{ pillar['ssh']['port'] }}
        MaxSessions {{ pillar['ssh']['max_sessions'] }}
        PermitRootLogin no
    - require:
      - pkg: openssh-server

sshd-service:
  service.running:
    - name: {{ 'ssh' if grains['os_family'] == 'Debian' else 'sshd' }}
    - enable: true
    - watch:
      - file: sshd-config
