on_master:
  earlier: {{ salt['pillar.get']('app:port', 'unseen') }}
  grain: {{ salt['config.get']('os') }}
  option: {{ salt['config.get']('nodegroups:either') }}
  states: {{ salt['cp.list_states']() }}
  text: {{ salt['cp.get_file_str']('salt://app/files/plain.txt') | json }}
  rendered: {{ salt['slsutil.renderer']('salt://app/files/data.j2', who='master') | json }}
  matches: {{ [salt['match.compound']('N@nested'), salt['match.glob']('web*'), salt['match.pillar']('tier:gold')] }}
