#!stateconf yaml . jinja
.sizes:
  stateconf.set:
    - workers: 2
    - queue: 10
# --- end of state config ---
.folder: test.nop
.pool:
  test.nop:
    - workers: {{ sizes.workers }}
    - where: {{ sls_dir }}
    - require:
      - test: .folder
