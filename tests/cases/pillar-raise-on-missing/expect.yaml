about: pillar_raise_on_missing fails a lookup that has no default.
