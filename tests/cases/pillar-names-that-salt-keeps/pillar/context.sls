include:
  - stage:
      defaults: {tier: web, context: {tier: db, env: prod}}
