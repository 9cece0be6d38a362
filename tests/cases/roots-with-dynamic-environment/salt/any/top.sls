{{ saltenv }}:
  '*':
    - app
    - everywhere
