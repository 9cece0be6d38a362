base:
  '*': [port]
