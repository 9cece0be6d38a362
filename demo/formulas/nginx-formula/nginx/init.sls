{% from 'nginx/map.jinja' import nginx with context %}

nginx-package:
  pkg.installed:
    - name: {{ nginx.package }}

nginx-config:
  file.managed:
    - name: {{ nginx.config }}
    - source: salt://nginx/files/nginx.conf.jinja
    - template: jinja
    - context:
        nginx: {{ nginx | json }}
    - require:
      - pkg: nginx-package

nginx-service:
  service.running:
    - name: {{ nginx.service }}
    - enable: true
    - reload: true
    - watch:
      - file: nginx-config
