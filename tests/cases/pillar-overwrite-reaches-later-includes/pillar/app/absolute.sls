include: [app.common, app.tls]
user: web
