include:
  - common
tools:
  test.nop:
    - env: {{ saltenv }}
