app:
  from: {{ saltenv }}
  dev: true
