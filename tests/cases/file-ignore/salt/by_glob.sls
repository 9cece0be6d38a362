include:
  - app.*
