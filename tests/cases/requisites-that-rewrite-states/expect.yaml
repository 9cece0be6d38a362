about: What the `_in` forms, `use` and `extend` do to their targets, one minion for each quirk.
