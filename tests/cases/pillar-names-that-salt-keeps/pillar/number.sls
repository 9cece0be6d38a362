include:
  - stage:
      defaults: {80: a}
