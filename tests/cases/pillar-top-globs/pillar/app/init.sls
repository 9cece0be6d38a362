last: app-init
app-init: true
