include:
  - .common
  - .common:
      key: port
