about: Each way to misshape the pillar top file, one minion each. Salt accepts some of them.
