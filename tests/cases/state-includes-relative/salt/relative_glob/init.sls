include:
  - .p*
