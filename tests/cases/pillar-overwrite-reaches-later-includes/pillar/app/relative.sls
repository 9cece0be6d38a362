include: [.common, .tls]
user: web
