base:
  '*':
    - first
    - second
  tagged:
    - tagged_first
    - tagged_second
  including:
    - includer
