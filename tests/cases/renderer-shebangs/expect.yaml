about: The first line of a pillar file picks its renderers, one minion each.
