{% set postgres, database = pillar['postgres'], pillar['database'] %}
{% set config_dir = '/etc/postgresql/%s/main' % postgres.version %}

postgres-package:
  pkg.installed:
    - name: postgresql-{{ postgres.version }}

postgres-tuning:
  file.managed:
    - name: {{ config_dir }}/conf.d/site.conf
    - contents: |
        listen_addresses = '*'
        max_connections = {{ postgres.max_connections }}
        shared_buffers = {{ postgres.shared_buffers }}
    - require:
      - pkg: postgres-package

postgres-access:
  file.managed:
    - name: {{ config_dir }}/pg_hba.conf
    - source: salt://postgres/files/pg_hba.conf.jinja
    - template: jinja
    - user: postgres
    - mode: '0640'
    - require:
      - pkg: postgres-package

postgres-service:
  service.running:
    - name: postgresql
    - enable: true
    - watch:
      - file: postgres-tuning
      - file: postgres-access

postgres-owner:
  postgres_user.present:
    - name: {{ database.user }}
    - password: {{ database.password | yaml_dquote }}
    - require:
      - service: postgres-service

postgres-database:
  postgres_database.present:
    - name: {{ database.name }}
    - owner: {{ database.user }}
    - require:
      - postgres_user: postgres-owner
