#!stateconf -o
.first: {pkg.installed: []}
.second:
  file.exists: [require: [pkg: .first]]
  test.nop: [watch_in: [cmd: .third]]
.third: cmd.wait
