include:
  - app.common:
      key: backup
