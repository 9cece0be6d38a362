greeting: !!binary aGVsbG8=
app:
  users: [ada]
