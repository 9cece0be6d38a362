about: Each way to misshape the state top file, one minion each. Salt accepts some of them.
