base:
  {{ grains.target }}:
    - match: {{ grains.matcher }}
    - hit
