include:
  - _xenv: tools
