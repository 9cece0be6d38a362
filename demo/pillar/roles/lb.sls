nginx:
  keepalive: 15

balancer:
  domain: shop.example.org
  backends:
{%- for host in ['web1', 'web2'] %}
    - {{ host }}.ams.example.org:80
{%- endfor %}
