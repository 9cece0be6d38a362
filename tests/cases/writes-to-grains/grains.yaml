web1: {seen: []}
