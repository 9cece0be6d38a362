include: [5]
