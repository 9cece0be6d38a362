# Every minion gets this file. Change a value, save, and watch the dashboard.
include:
  - users

motd: Managed by Salt. Local changes will be overwritten.
timezone: UTC

packages:
  - curl
  - rsync
  - tmux

ntp:
  servers:
    - time.example.org

ssh:
  port: 22
  max_sessions: 10

nginx:
  workers: 2
  keepalive: 65
