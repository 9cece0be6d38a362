include:
  - .leaf.init
