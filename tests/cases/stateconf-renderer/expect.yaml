about: The stateconf renderer renames local IDs, adds a goal, and hands settings to the template, which an includer can change with `extend`.
