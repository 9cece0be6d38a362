app:
  from: {{ saltenv }}
  qa: true
