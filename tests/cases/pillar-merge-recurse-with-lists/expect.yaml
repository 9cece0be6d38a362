about: recurse with pillar_merge_lists appends the items that a list lacks.
