about: Under `overwrite`, a file that is included a second time can carry what overrode it the first time.
