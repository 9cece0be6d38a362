about: Relative, globbed and circular includes of states, one minion each.
