include:
  - app.old_draft
