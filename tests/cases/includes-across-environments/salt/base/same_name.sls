include:
  - common
  - dev: common
