app:
  ports: [443, 8080]
  tls: {enabled: true}
  owner: {name: app}
  limits: {}
hosts: [b, c]
