about: An include or a source may name another environment.
