base:
  '*':
    - ntp
    - ssh
