# Later files win, so the list runs from the general to the particular.
base:
  '*':
    - common
    - datacenters.{{ grains['datacenter'] }}
  'roles:lb':
    - match: grain
    - roles.lb
  'roles:web':
    - match: grain
    - roles.web
  'roles:db':
    - match: grain
    - roles.db
  'G@stage:staging':
    - match: compound
    - staging
  web1:
    - hosts.web1
