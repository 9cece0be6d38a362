timezone: Europe/Amsterdam

ntp:
  servers:
    - ntp1.ams.example.org
    - ntp2.ams.example.org
