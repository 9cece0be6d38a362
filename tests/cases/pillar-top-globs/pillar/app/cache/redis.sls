last: app-cache-redis
app-cache-redis: true
