calls:
  file.managed:
    - source: salt://calls/run.j2
    - template: jinja
    - names:
{%- for module in ['pillar', 'grains', 'config', 'merging', 'slsutil', 'serializers', 'match', 'other'] %}
{%-   for line in salt['cp.get_file_str']('salt://calls/' ~ module ~ '.txt').splitlines() %}
      - {{ line | json }}
{%-   endfor %}
{%- endfor %}
