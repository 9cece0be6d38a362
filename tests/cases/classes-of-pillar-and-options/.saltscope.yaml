minion_options:
  master: [salt1, salt2]
