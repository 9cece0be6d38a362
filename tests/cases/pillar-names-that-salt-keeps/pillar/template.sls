include:
  - stage:
      defaults: {template: a}
