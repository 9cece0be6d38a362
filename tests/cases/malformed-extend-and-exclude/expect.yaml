about: Each way to misshape an extend or an exclude, one minion each. Salt accepts some of them.
