include:
  - secrets.database
  - secrets.payments

nginx:
  workers: {{ grains['num_cpus'] * 2 }}

shop:
  version: 4.12.1
  domain: shop.example.org
  port: 8000
  debug: false
  database_host: db1.ams.example.org
