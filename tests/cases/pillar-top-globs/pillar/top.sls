base:
  star:
    - app.*
  question:
    - app.?eb
  class:
    - app.[cd]*
  prefix:
    - app*
  twice:
    - app.web
    - app.*
  nothing:
    - none.*
  slash:
    - app/web
  init:
    - app.init
