# As `salt '*' grains.items --out=yaml` prints them, cut down to what the site reads.
lb1:
  os: Debian
  os_family: Debian
  osrelease: '12'
  kernel: Linux
  fqdn: lb1.ams.example.org
  ipv4: [192.0.2.10]
  num_cpus: 2
  mem_total: 1966
  datacenter: ams
  stage: production
  roles: [lb]
web1:
  os: Debian
  os_family: Debian
  osrelease: '12'
  kernel: Linux
  fqdn: web1.ams.example.org
  ipv4: [192.0.2.21]
  num_cpus: 4
  mem_total: 7941
  datacenter: ams
  stage: production
  roles: [web]
web2:
  os: Rocky
  os_family: RedHat
  osrelease: '9.6'
  kernel: Linux
  fqdn: web2.ams.example.org
  ipv4: [192.0.2.22]
  num_cpus: 8
  mem_total: 15731
  datacenter: ams
  stage: production
  roles: [web]
db1:
  os: Debian
  os_family: Debian
  osrelease: '12'
  kernel: Linux
  fqdn: db1.ams.example.org
  ipv4: [192.0.2.31]
  num_cpus: 8
  mem_total: 32094
  datacenter: ams
  stage: production
  roles: [db]
db2:
  os: Debian
  os_family: Debian
  osrelease: '12'
  kernel: Linux
  fqdn: db2.fra.example.org
  ipv4: [198.51.100.31]
  num_cpus: 4
  mem_total: 15990
  datacenter: fra
  stage: production
  roles: [db]
staging1:
  os: Ubuntu
  os_family: Debian
  osrelease: '24.04'
  kernel: Linux
  fqdn: staging1.fra.example.org
  ipv4: [198.51.100.50]
  num_cpus: 2
  mem_total: 3912
  datacenter: fra
  stage: staging
  roles: [web, db]
