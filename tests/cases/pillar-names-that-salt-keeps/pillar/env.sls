include:
  - stage:
      defaults: {env: prod, tier: web}
