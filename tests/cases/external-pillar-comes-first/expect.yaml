about: With ext_pillar_first, pillar files see external pillar, though on 3006 only through the variable.
