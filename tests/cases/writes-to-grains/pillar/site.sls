{% do grains.update({'tier': 'web'}) %}
tier: {{ salt['grains.get']('tier', 'unseen') }}
