minion_options:
  pillarenv: dev
