include: [null]
