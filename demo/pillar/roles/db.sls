include:
  - secrets.database

postgres:
  version: 15
  max_connections: 200
  shared_buffers: {{ grains['mem_total'] // 4 }}MB
  clients:
    - 192.0.2.0/24
    - 198.51.100.0/24
