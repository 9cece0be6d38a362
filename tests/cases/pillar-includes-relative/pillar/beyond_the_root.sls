include:
  - ...outermost
