include:
  - .near
  - ..upper
