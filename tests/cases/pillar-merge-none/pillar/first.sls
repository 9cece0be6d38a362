app:
  ports: [80, 443]
  tls: {enabled: false, ciphers: [a]}
  owner: root
  limits: {files: 1024}
kept: first
hosts: [a, b]
