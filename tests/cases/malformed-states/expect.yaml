about: Each way to misshape a state, one minion each. Salt accepts some of them.
