include:
  - lib.deep.file
