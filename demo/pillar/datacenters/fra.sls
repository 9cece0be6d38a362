timezone: Europe/Berlin

ntp:
  servers:
    - ntp1.fra.example.org
