about: What a managed file's template is given, and which source it is read from.
