#!/usr/bin/env python3
"""Records what real Salt answers for the cases and the tables of templates, so that `cargo test` needs no Salt.

Each release is installed from PyPI on first use, under $SALTSCOPE_SALT_CACHE (by default
~/.cache/saltscope-salt). tests/README.md describes the files that this writes.
"""

from __future__ import annotations

import argparse
import difflib
import fcntl
import json
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
CASES = PROJECT / "tests" / "cases"
TABLES = PROJECT / "src" / "jinja" / "tests"
RELEASES = {"3008": "3008.7", "3008.4": "3008.4", "3006": "3006.29", "3007": "3007.17"}
# A release's recording holds only the minions whose answer differs from that of its base.
BASES = {"3008.4": "3008", "3006": "3008", "3007": "3006"}
# The newest patches pin libraries that PyPI may not offer yet, and run on those of an earlier one.
LIBRARIES_OF = {"3008.7": "3008.4", "3007.17": "3007.16"}
# Salt leaves these two open, and the answers depend on them as much as on Salt.
LIBRARIES = ["Jinja2==3.1.6", "PyYAML==6.0.5"]
TOML = "0.10.2"
RECORDED = ("pillar", "highstate", "lowstate", "files", "failed")
Answers = dict[str, dict[str, Any]]


def cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SALTSCOPE_SALT_CACHE") or caches / "saltscope-salt").absolute()


@contextmanager
def install_lock() -> Iterator[None]:
    """Two runs at once must not fill the same folder, nor use one that is half filled."""
    cache().mkdir(parents=True, exist_ok=True)
    with (cache() / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def install(python: Path, folder: Path, *arguments: str) -> None:
    """Leaves no half-filled `folder` for the next run to take as complete."""
    print(f"installing into {folder}", file=sys.stderr)
    command = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        shutil.rmtree(folder, ignore_errors=True)
        sys.exit(f"pip could not fill {folder}")


@install_lock()
def salt_python(release: str) -> Path:
    """The interpreter of a virtual environment that holds the release."""
    version = RELEASES[release]
    folder = cache() / f"salt-{version}"
    python = folder / "bin" / "python"
    if not python.with_name("salt-call").exists():
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install(python, folder, f"salt=={LIBRARIES_OF.get(version, version)}", *LIBRARIES)
        if version in LIBRARIES_OF:
            install(python, folder, "--no-deps", f"salt=={version}")
    return python


@install_lock()
def toml_library(python: Path) -> Path:
    """Salt's `toml` renderer needs it. It lies apart, so that any plain installation of Salt will do."""
    folder = cache() / f"toml-{TOML}"
    if not folder.exists():
        install(python, folder, "--target", str(folder), f"toml=={TOML}")
    return folder


def tree_of(name: str) -> Path:
    return PROJECT / "demo" if name == "demo" else CASES / name


def ask_salt(release: str, paths: list[Path], hash_seed: str, script: str = "oracle.py") -> list[Any]:
    python = salt_python(release)
    command = [python, Path(__file__).with_name(script), *paths]
    environment = {**os.environ, "PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(toml_library(python))}
    environment["PYTHONDONTWRITEBYTECODE"] = "1"  # a case's own Python must leave nothing in the case
    run = subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=False)
    answers = [json.loads(line) for line in run.stdout.splitlines()]
    if run.returncode:
        sys.exit(f"Salt {release} gave no answer for {paths[min(len(answers), len(paths) - 1)].name}")
    return answers


def steady(name: str, answers: Answers) -> dict[str, str]:
    """What is the same on every host, as JSON for each minion. Refuses a case whose data is not."""
    kept = {}
    for minion, answer in answers.items():
        if "unanswered" in answer:
            sys.exit(f"{name}: {minion} needs a stub for {', '.join(answer['unanswered'])}")
        kept[minion] = json.dumps({key: answer[key] for key in RECORDED if key in answer}, ensure_ascii=False)
        if str(tree_of(name)) in kept[minion] or "salt-oracle-" in kept[minion]:
            sys.exit(f"{name}: the answer holds a path of this machine")
    return kept


def steady_runs(name: str, answers: Answers) -> dict[str, str]:
    """The same for what `apply.py` gives. Salt's wording is left out."""
    kept = {}
    for minion, runs in answers.items():
        if refused := [what for run in runs.values() for what in run.get("refused", [])]:
            sys.exit(f"{name}: {minion} needs {refused[0]}, which is not allowed")
        kept[minion] = json.dumps(
            {when: {"states": run.get("states"), "files": run["files"]} for when, run in runs.items()},
            ensure_ascii=False,
        )
        if "salt-oracle-" in kept[minion]:
            sys.exit(f"{name}: the answer holds a path of this machine")
    return kept


def steady_steps(_name: str, answers: Answers) -> dict[str, str]:
    """The same for what `master.py` gives, by the name of each run."""
    return {run: json.dumps(steps, ensure_ascii=False) for run, steps in answers.items()}


def to_text(answers: dict[str, str], base: dict[str, str]) -> str:
    own = {minion: json.loads(answer) for minion, answer in answers.items() if answer != base.get(minion)}
    return json.dumps(own, indent=1, ensure_ascii=False) + "\n" if own else ""


def recordings(names: list[str], hash_seed: str) -> Iterator[tuple[Path, str]]:
    """Each file with the text that it should have; no text means that it should not exist."""
    if tables := [TABLES / name for name in names if name.endswith(".txt")]:
        yield from zip(tables, ask_salt("3008", tables, hash_seed, "tables.py"), strict=True)
    cases = [name for name in names if not name.endswith(".txt")]
    applied = [name for name in cases if (CASES / name / "apply").exists()]
    with_runs = [name for name in cases if (CASES / name / "runs.yaml").exists()]
    for group, script, keep, stem in (
        (cases, "oracle.py", steady, "salt"),
        (applied, "apply.py", steady_runs, "applied"),
        (with_runs, "master.py", steady_steps, "master"),
    ):
        trees = [tree_of(name) for name in group]
        answers = (ask_salt(release, trees, hash_seed, script) if trees else [] for release in RELEASES)
        for name, *all_answers in zip(group, *answers, strict=True):
            kept = {release: keep(name, answer) for release, answer in zip(RELEASES, all_answers, strict=True)}
            for release, own in kept.items():
                base = kept[BASES[release]] if release in BASES else {}
                yield CASES / name / f"{stem}-{release}.json", to_text(own, base)


def is_current(path: Path, text: str) -> bool:
    stored = path.read_text(encoding="utf-8") if path.exists() else ""
    label = str(path.relative_to(PROJECT))
    for line in islice(difflib.unified_diff(stored.splitlines(), text.splitlines(), label, "Salt", lineterm=""), 30):
        print(line)
    return stored == text


def main() -> None:
    known = sorted({"demo", *(grains.parent.name for grains in CASES.glob("*/grains.yaml"))})
    known += sorted(table.name for table in TABLES.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a folder in tests/cases or a table (default: all)")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a recording differs")
    parser.add_argument("--python", choices=RELEASES, help="only print the path of that release's interpreter")
    args = parser.parse_args()
    if args.python:
        print(salt_python(args.python))
        return
    names = [Path(case).name for case in args.cases] or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no such case: {', '.join(unknown)}")
    if args.check:
        # Another seed than the recording's exposes an answer that depends on the order of a set.
        stale = sum(not is_current(path, text) for path, text in recordings(names, hash_seed="2"))
        if stale:
            sys.exit(f"{stale} recordings differ from Salt's answers; tests/record/record.py renews them")
        print(f"{len(names)} cases and tables agree with Salt {', '.join(RELEASES.values())}")
        return
    for path, text in recordings(names, hash_seed="1"):
        if text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        else:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
