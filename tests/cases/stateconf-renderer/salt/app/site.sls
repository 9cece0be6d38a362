#!stateconf
include:
  - .pool
extend:
  .pool::sizes:
    stateconf.set:
      - workers: 8
.announce:
  test.nop:
    - name: announcement
    - require:
      - stateconf: .pool::goal
