include:
  - dev: too*
