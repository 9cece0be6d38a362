about: The default strategy merges mappings deeply and replaces lists.
