about: aggregate replaces top-level keys, except those that yamlex tags.
