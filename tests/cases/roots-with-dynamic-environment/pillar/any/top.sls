{{ saltenv }}:
  '*':
    - branch
