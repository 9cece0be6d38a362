include:
  - lib/upper
