# The canary: it gets each release a day before the others.
shop:
  version: 4.12.2
