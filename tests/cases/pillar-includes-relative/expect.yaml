about: Relative, globbed and circular includes of pillar, one minion each.
