base:
  alone: [app.pool]
  extended: [app.site]
  started: [app.started]
  taken: [app.taken]
