include:
  - stage:
      defaults: {opts: a}
