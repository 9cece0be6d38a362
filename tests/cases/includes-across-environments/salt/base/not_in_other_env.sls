include:
  - dev: absent
