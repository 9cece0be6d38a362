{% from 'nginx/map.jinja' import nginx with context %}

include:
  - nginx

balancer-site:
  file.managed:
    - name: {{ nginx.sites_dir }}/balancer.conf
    - source: salt://balancer/files/site.conf.jinja
    - template: jinja
    - require:
      - pkg: nginx-package
    - watch_in:
      - service: nginx-service
