step1:
  test.nop: []

step2:
  test.nop:
    - require: ['step*']
