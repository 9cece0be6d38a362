users:
  deploy:
    uid: 2001
    fullname: Deployments
    groups: [adm]
  oncall:
    uid: 2002
    fullname: On-call engineer
    groups: [adm, systemd-journal]
