about: overwrite replaces top-level keys, also across an include.
