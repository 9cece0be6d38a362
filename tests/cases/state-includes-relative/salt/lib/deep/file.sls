include:
  - .near
  - ..upper
  - ...outermost
