about: Each way to misshape a requisite, one minion each. Salt accepts some of them.
