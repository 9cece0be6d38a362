include:
  - .part
