cache:
  size: 2
  ttl: 60
  paths: [included]
