last: app-web
app-web: true
