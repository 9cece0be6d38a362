app: {port: 80, user: www}
