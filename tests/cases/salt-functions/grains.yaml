web1:
  os: Debian
  os_family: Debian
  osfullname: Debian Linux
  osmajorrelease: 12
  virtual: true
  fqdn: web1.example.org
  serialnumber: ABCDEFGHIJ
  odd: a[1]
  roles: [web, Mail]
  ipv4: [127.0.0.1, 10.1.2.3]
  ipv6: ['fe80::1']
  mac: 'aa:bb'
  ports: {80: http}
  cloud: {tags: {env: prod, team: [red]}, none: {}}
  disks: [{name: sda}, {name: sdb}]
  layered: {from: grains, grains: 1}
