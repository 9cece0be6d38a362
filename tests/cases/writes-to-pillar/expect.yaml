about: A state file's pillar variable and the pillar that functions see are two copies, and each keeps its own writes.
