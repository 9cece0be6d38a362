motd: Staging. Rebuilt every night.

shop:
  version: 4.13.0-rc2
  domain: staging.example.org
  debug: true
  database_host: localhost

database:
  password: fake-staging-password

postgres:
  version: 16
  max_connections: 20
  clients:
    - 127.0.0.1/32
