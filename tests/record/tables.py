"""Asks real Salt for the answers in tables of templates, and prints each table anew as a line of JSON.

    python tables.py TABLE ...

Run it with a Python that has Salt installed. src/jinja/tests/corners.txt describes the notation.
"""

from __future__ import annotations

import io
import json
import logging
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import oracle
import salt.state

ARROW = " ⇒ "
MAIN = Path("salt/app/init.sls")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.replace("⏎", "\n").replace("␍", "\r").encode())


def renewed(line: str, renderers: Any) -> str:
    template, arrow, text = line.partition(ARROW)
    if template.startswith("@"):
        write(Path("salt", template[1:]), text)
    if template.startswith("@") or not arrow:
        return line
    write(MAIN, template)
    source = io.StringIO(MAIN.read_bytes().decode())
    try:
        text = renderers["jinja"](source, "base", "app", tmplpath=str(MAIN.absolute())).read()
    except Exception:
        return f"{template}{ARROW}✗"
    return f"{template}{ARROW}«{text}»".replace("\n", "⏎").replace("\r", "␍")


def main() -> None:
    logging.disable(logging.CRITICAL)
    tables = [Path(table).read_bytes().decode() for table in sys.argv[1:]]
    with tempfile.TemporaryDirectory(prefix="salt-oracle-") as scratch:
        tempfile.tempdir = scratch
        os.chdir(scratch)
        sys.addaudithook(oracle.forbid_side_effects)
        write(Path("master"), "file_roots: {base: [salt]}")
        _, options = oracle.load_options(Path(scratch))
        salt.state.State._gather_pillar = lambda _state: {}
        renderers = salt.state.State({**options, "grains": {"id": "case"}}).rend
        renderers["yaml"]("{}")  # as for a top file: the first use changes how Salt's loader reads `!!omap`
        for table in tables:
            print(json.dumps("\n".join(renewed(line, renderers) for line in table.split("\n"))))


if __name__ == "__main__":
    main()
