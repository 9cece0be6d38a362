base:
  '*':
    - baseline
  frontend:
    - match: nodegroup
    - nginx
  'roles:lb':
    - match: grain
    - balancer
  'roles:web':
    - match: grain
    - shop
  'roles:db':
    - match: grain
    - postgres
