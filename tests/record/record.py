#!/usr/bin/env python3
"""Records what real Salt answers for the cases and the tables of templates, so that `cargo test` needs no Salt.

Each release is installed from PyPI on first use, under $SALTSCOPE_SALT_CACHE (by default
~/.cache/saltscope-salt). tests/README.md describes the files that this writes.
"""

from __future__ import annotations

import argparse
import difflib
import json
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
CASES = PROJECT / "tests" / "cases"
TABLES = PROJECT / "src" / "jinja" / "tests"
RELEASES = {"3008": "3008.4", "3006": "3006.29"}
# Salt leaves these two open, and the answers depend on them as much as on Salt.
LIBRARIES = ["Jinja2==3.1.6", "PyYAML==6.0.5"]
TOML = "0.10.2"
RECORDED = ("pillar", "highstate", "lowstate", "files", "failed")
Answers = dict[str, dict[str, Any]]


def cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SALTSCOPE_SALT_CACHE") or caches / "saltscope-salt").absolute()


def install(python: Path, folder: Path, *arguments: str) -> None:
    """Leaves no half-filled `folder` for the next run to take as complete."""
    print(f"installing into {folder}", file=sys.stderr)
    command = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        shutil.rmtree(folder, ignore_errors=True)
        sys.exit(f"pip could not fill {folder}")


def salt_python(release: str) -> Path:
    """The interpreter of a virtual environment that holds the release."""
    folder = cache() / f"salt-{RELEASES[release]}"
    python = folder / "bin" / "python"
    if not python.with_name("salt-call").exists():
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install(python, folder, f"salt=={RELEASES[release]}", *LIBRARIES)
    return python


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


def to_text(name: str, answers: Answers) -> str:
    """Keeps what is the same on every host, and refuses a case whose data is not."""
    for minion, answer in answers.items():
        if "unanswered" in answer:
            sys.exit(f"{name}: {minion} needs a stub for {', '.join(answer['unanswered'])}")
    kept = {minion: {key: answer[key] for key in RECORDED if key in answer} for minion, answer in answers.items()}
    text = json.dumps(kept, indent=1, ensure_ascii=False) + "\n"
    if str(tree_of(name)) in text or "salt-oracle-" in text:
        sys.exit(f"{name}: the answer holds a path of this machine")
    return text


def recordings(names: list[str], hash_seed: str) -> Iterator[tuple[Path, str]]:
    """Each file with the text that it should have; no text means that it should not exist."""
    if tables := [TABLES / name for name in names if name.endswith(".txt")]:
        yield from zip(tables, ask_salt("3008", tables, hash_seed, "tables.py"), strict=True)
    cases = [name for name in names if not name.endswith(".txt")]
    answers = (ask_salt(release, [tree_of(name) for name in cases], hash_seed) for release in RELEASES)
    for name, new, old in zip(cases, *answers, strict=True):
        new_text, old_text = to_text(name, new), to_text(name, old)
        yield CASES / name / "salt-3008.json", new_text
        yield CASES / name / "salt-3006.json", "" if old_text == new_text else old_text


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
        print(f"{len(names)} cases and tables agree with Salt {' and '.join(RELEASES.values())}")
        return
    for path, text in recordings(names, hash_seed="1"):
        if text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        else:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
