app:
  from: {{ saltenv }}
  base: true
