"""The site that the live master serves."""

from __future__ import annotations

import getpass
import json
import os
import subprocess
from pathlib import Path
from typing import Any

MINION = "web1"
# One pillar key or state from each source, so that a source which Salt skipped cannot pass for agreement.
WITNESSES = set("local first second lent stacked motd groups from-roots from-gitfs mounted from-staging".split())

FILES = {
    "srv/salt/hidden.sls": "from-roots: {test.nop: []}",
    "srv/pillar/top.sls": "base: {'*': [local]}",
    "srv/pillar/local.sls": "local: 1\napp: {port: 1, name: local, tags: [local]}",
    "srv/stack/stack.cfg": "core.yml\n{% if __grains__.role == 'web' %}roles/*.yml{% endif %}\nabsent.yml",
    "srv/stack/core.yml": """\
stacked:
  port: {{ pillar.app.port }}
  name: {{ __stack__['traverse'](pillar, 'app:name') }}
  blank: x{{ nothing }}
  users: [ada, bob]
  kept: {a: 1, b: 2}
  replaced: {a: 1}
  banner: |
    no line break at the end
""",
    "srv/stack/roles/a.yml": """\
stacked:
  users: [{__: merge-first}, {{ minion_id }}]
  kept: {__: merge-first, a: 9, c: {{ stack.stacked.users | length }}}
  replaced: {__: overwrite, z: {{ __salt__['grains.get']('role') }}}
""",
    "srv/stack/roles/b.yml": "stacked: {users: [{__: remove}, bob], kept: {__: remove, b: ~}}",
    "srv/tree/hosts/web1/motd": "hello\n",
    "srv/tree/hosts/web1/conf/kept.txt": "kept\n",
    "srv/tree/nodegroups/webs/motd": "overridden\n",
    "srv/tree/nodegroups/webs/conf/group": "webs\n\n",
    "srv/tree/nodegroups/dbs/unused": "x",
}
# Each repository's branches, each as its changes to the one before.
REMOTES = {
    "states": {
        "master": {
            "salt/top.sls": "base: {'G@role:web': [web, hidden, vendor.formula]}\nstaging: {'*': [trial]}",
            "salt/hidden.sls": "not-from-gitfs: {test.nop: []}",
            "salt/web/map.jinja": "{% set port = pillar.app.port %}",
            "salt/web/init.sls": """\
{% from 'web/map.jinja' import port %}
from-gitfs:
  test.nop:
    - name: port-{{ port }}-{{ pillar.motd }}
    - require: [test: mounted]
""",
        },
        "staging": {"salt/trial.sls": "from-staging: {test.nop: [name: {{ saltenv }}]}"},
    },
    "formula": {"master": {"init.sls": "mounted: {test.nop: [name: {{ tpldir }}]}"}},
    "first": {
        "master": {
            "top.sls": "base: {'*': [first, shared.lent]}",
            "first.sls": "first: {sees: {{ pillar.get('local', 'nothing') }}, "
            "gets: {{ salt['pillar.get']('local', 'nothing') }}}\napp: {port: 2, name: first}",
        }
    },
    "second": {
        "master": {"pillar/top.sls": "base: {'G@role:web': [second]}", "pillar/second.sls": "wrong: branch"},
        "live": {"pillar/second.sls": "second: {{ grains.id }}\napp: {port: 3, tags: [second]}"},
    },
    "lender": {"master": {"top.sls": "base: {'*': [unread]}", "lent.sls": "lent: true"}},
}


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_remote(folder: Path, branches: dict[str, dict[str, str]]) -> None:
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    environment = {"PATH": os.environ["PATH"]}
    for branch, files in branches.items():
        write_files(folder, files)
        for words in (["init"], ["checkout", "-B", branch], ["add", "-A"], ["commit", "-m", branch]):
            subprocess.run([*git, *words], cwd=folder, env=environment, capture_output=True, check=True)


def write(folder: Path, publish_port: int, return_port: int) -> None:
    write_files(folder, FILES)
    for name, branches in REMOTES.items():
        write_remote(folder / "remotes" / name, branches)
    url = f"file://{folder}/remotes"
    master: dict[str, Any] = {
        "root_dir": f"{folder}/master",
        "user": getpass.getuser(),
        "interface": "127.0.0.1",
        "publish_port": publish_port,
        "ret_port": return_port,
        "auto_accept": True,
        "worker_threads": 2,
        "worker_pools": {"default": {"worker_count": 2, "commands": ["*"]}},
        "file_roots": {"base": [f"{folder}/srv/salt"]},
        "pillar_roots": {"base": [f"{folder}/srv/pillar"]},
        "nodegroups": {"webs": "G@role:web", "dbs": "db*"},
        "fileserver_backend": ["roots", "gitfs"],
        "gitfs_provider": "gitpython",
        "gitfs_remotes": [
            {f"{url}/states": [{"root": "salt"}]},
            {f"{url}/formula": [{"mountpoint": "salt://vendor/formula"}]},
        ],
        "git_pillar_provider": "gitpython",
        "ext_pillar": [
            {
                "git": [
                    f"master {url}/first",
                    {f"live {url}/second": [{"env": "base"}, {"root": "pillar"}]},
                    {f"master {url}/lender": [{"mountpoint": "shared"}]},
                ]
            },
            {"stack": f"{folder}/srv/stack/stack.cfg"},
            {"file_tree": {"root_dir": f"{folder}/srv/tree", "keep_newline": ["conf/*.txt"]}},
            {"nodegroups": {"pillar_name": "groups"}},
        ],
    }
    minion = {
        "root_dir": f"{folder}/minion",
        "user": getpass.getuser(),
        "id": MINION,
        "master": "127.0.0.1",
        "master_port": return_port,
        "acceptance_wait_time": 1,
        "enable_fqdns_grains": False,
        "grains": {"role": "web"},
    }
    write_files(folder / "etc", {"master": json.dumps(master, indent=1), "minion": json.dumps(minion, indent=1)})
