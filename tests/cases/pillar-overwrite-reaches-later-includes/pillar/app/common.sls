port: 80
user: app
