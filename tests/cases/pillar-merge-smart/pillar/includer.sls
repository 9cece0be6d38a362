include:
  - included
cache:
  size: 1
  paths: [own]
