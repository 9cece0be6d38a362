include:
  - stage:
      defaults: {context: web}
