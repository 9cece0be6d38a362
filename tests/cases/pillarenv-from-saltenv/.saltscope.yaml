minion_options:
  saltenv: dev
  pillarenv_from_saltenv: true
