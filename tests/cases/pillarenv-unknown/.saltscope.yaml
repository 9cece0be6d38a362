minion_options:
  pillarenv: nowhere
