include:
  - .outermost
