job: 5
