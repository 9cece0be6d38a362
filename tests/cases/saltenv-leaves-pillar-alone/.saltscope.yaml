minion_options:
  saltenv: dev
