web1: {built: 2024-02-29}
