{% do grains.update({'tier': 'web'}) %}
written:
  file.managed:
    - names: [/first, /second]
    - source: salt://write.jinja
    - template: jinja
    - tier: {{ salt['grains.get']('tier', 'unseen') }}
