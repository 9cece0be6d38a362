# `saltscope` builds the program with cargo; `saltscope-system` uses the one on the PATH.
# Neither is given the names of files: a deleted file, which pre-commit leaves out, breaks a tree as surely as an
# edited one.
- id: saltscope
  name: saltscope check
  description: Compile every minion's pillar and states, and report each mistake at its source line.
  entry: saltscope check --notes none
  language: rust
  pass_filenames: false
  always_run: true
- id: saltscope-system
  name: saltscope check
  description: The same, with a saltscope that is already installed.
  entry: saltscope check --notes none
  language: system
  pass_filenames: false
  always_run: true
