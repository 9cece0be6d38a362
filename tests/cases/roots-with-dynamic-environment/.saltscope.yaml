minion_options:
  saltenv: feature
  pillarenv: feature
