include: [twins]
