shared: file
variable: {{ pillar.site }}
function: {{ salt['pillar.get']('site', 'unseen') }}
dotted: {{ salt['config.dot_vals']('app') | json }}
