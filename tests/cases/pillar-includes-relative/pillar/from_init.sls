include:
  - lib.deep
