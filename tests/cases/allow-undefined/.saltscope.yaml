minion_options:
  allow_undefined: true
