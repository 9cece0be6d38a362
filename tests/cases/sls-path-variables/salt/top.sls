base:
  '*':
    - flat
    - package
    - package.file
    - package.deep
    - package.deep.file
  by_slash:
    - slashed/file
  by_init:
    - named.init
