matched: true
