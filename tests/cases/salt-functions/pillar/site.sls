app:
  port: 80
  hosts: [a, b]
  tls: {on: true, ciphers: [x]}
  nothing: null
users:
  - ada: {uid: 1}
  - bob: {uid: 2}
codes: {404: missing, true: affirmed, 1.5: half}
tier: gold
layered: {from: pillar, pillar: 1, list: [pillar]}
listed: [pillar]
mail.port: 25
master: {layered: {from: master, master: 1}, only_master: 1, mail.user: root}
