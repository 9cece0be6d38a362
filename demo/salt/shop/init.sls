{% from 'nginx/map.jinja' import nginx with context %}
{% set shop = pillar['shop'] %}

include:
  - nginx

shop-package:
  pkg.installed:
    - name: shop
    - version: {{ shop.version }}

shop-settings:
  file.managed:
    - name: /etc/shop/shop.env
    - source: salt://shop/files/shop.env.jinja
    - template: jinja
    - mode: '0600'
    - require:
      - pkg: shop-package

shop-migrations:
  cmd.run:
    - name: shop migrate
    - onchanges:
      - pkg: shop-package
    - require:
      - file: shop-settings

shop-service:
  service.running:
    - name: shop
    - enable: true
    - require:
      - cmd: shop-migrations
    - watch:
      - pkg: shop-package
      - file: shop-settings

shop-site:
  file.managed:
    - name: {{ nginx.sites_dir }}/shop.conf
    - source: salt://shop/files/site.conf.jinja
    - template: jinja
    - context:
        domain: {{ shop.domain }}
        port: {{ shop.port }}
    - require:
      - pkg: nginx-package

extend:
  nginx-service:
    service.running:
      - watch:
        - file: shop-site
