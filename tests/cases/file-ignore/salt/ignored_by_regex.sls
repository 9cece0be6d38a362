include:
  - app.attic.retired
