include:
  - nowhere: tools
