last: app-cache-init
app-cache-init: true
