{% do salt['pillar.get']('app', pillarenv='dev').update({'lost': 1}) %}
app:
  test.nop:
    - other: {{ salt['pillar.get']('app', pillarenv='dev') | json }}
    - merged: {{ salt.pillar.get('app', {'debug': true}, merge=true, pillarenv='dev') | json }}
    - by_saltenv: {{ salt['pillar.get']('app:port', saltenv='dev') }}
    - nowhere: {{ salt['pillar.item']('app', pillarenv='nowhere', default='absent') | json }}
    - all: {{ salt['pillar.items']() | json }}
    - all_of_other: {{ salt['pillar.items'](pillarenv='dev') | json }}
    - some: {{ salt['pillar.items']('app', pillarenv='dev') | json }}
    - overridden: {{ salt['pillar.items'](pillar={'app': {'port': 1}}) | json }}
    - names: {{ salt['pillar.ls']() | json }}
