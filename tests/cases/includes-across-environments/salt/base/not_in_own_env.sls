include:
  - tools
