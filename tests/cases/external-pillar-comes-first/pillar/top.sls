base:
  '*': [main]
  'site:north':
    - match: pillar
    - north
