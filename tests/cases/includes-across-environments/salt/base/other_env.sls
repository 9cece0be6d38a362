include:
  - dev: tools
