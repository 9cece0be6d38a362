about: Names in `defaults`, and one key, that mean something to Salt itself.
