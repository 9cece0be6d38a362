#!yamlex
job:
  test.nop:
    - mode: 644
