last: app-db
app-db: true
