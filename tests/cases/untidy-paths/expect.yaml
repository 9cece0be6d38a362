about: Paths with `..`, `.` or a slash too many, which Salt tidies in some places only.
