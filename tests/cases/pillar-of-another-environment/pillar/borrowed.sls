borrowed: {{ salt['pillar.get']('app:port', pillarenv='dev') }}
