#!/usr/bin/env python3
"""Draws docs/demo.svg from the real dashboard, run under tmux on a copy of demo/. Run `cargo build --release` first."""

from __future__ import annotations

import html
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 130, 22
CELL_WIDTH, CELL_HEIGHT, PADDING = 8.4, 17, 12
INK, PAPER = "#d8dee9", "#1c2028"
COLOURS = {1: "#f27983", 2: "#a3d182", 3: "#ebcb8b", 4: "#81a9f1", 5: "#c792ea", 6: "#7fd1d8"}
ATTRIBUTES = {1: "bold", 2: "dim", 4: "underline", 7: "reverse"}
ENDINGS = {22: {"bold", "dim"}, 24: {"underline"}, 27: {"reverse"}}


def capture(binary: Path, scratch: Path) -> str:
    """The screen, with its escape codes, that shows what one save does to the fleet."""
    site = shutil.copytree(PROJECT / "demo", scratch / "demo")

    def tmux(*arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(scratch / "socket"), *arguments]
        return subprocess.check_output(command, text=True)

    def wait_for(text: str) -> None:
        deadline = time.monotonic() + 20
        while text not in tmux("capture-pane", "-p"):
            if time.monotonic() > deadline:
                sys.exit(f"the dashboard never showed {text!r}")
            time.sleep(0.05)

    def edit(path: str, old: str, new: str) -> None:
        (site / path).write_text((site / path).read_text().replace(old, new))

    dashboard = ["env", "-u", "NO_COLOR", "LC_ALL=C.UTF-8", str(binary), "web1"]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), "-c", str(site), *dashboard)
    try:
        wait_for("Origin")
        edit("pillar/common.sls", "max_sessions: 10", "max_sessions: 4")
        wait_for("(f shows)")
        tmux("send-keys", "f")
        wait_for("all minions")
        tmux("send-keys", "g", "j", "j", "j")
        wait_for("┌ ~ /etc/ssh")
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        tmux("kill-server")


def restyle(codes: str, colour: str, attributes: set[str]) -> str:
    """Applies one escape code to the attributes, and returns the colour after it."""
    for part in re.findall(r"38;5;\d+|\d+", codes or "0"):
        code = 30 + int(part[5:]) if part.startswith("38;") else int(part)
        if code == 0:
            attributes.clear()
        attributes -= ENDINGS.get(code, set())
        attributes.update([ATTRIBUTES[code]] if code in ATTRIBUTES else [])
        colour = INK if code in (0, 39) else COLOURS.get(code - 30, colour)
    return colour


def to_svg(screen: str) -> str:
    shapes, colour, attributes = [], INK, set[str]()
    for row, line in enumerate(screen.splitlines()):
        column, y = 0, PADDING + row * CELL_HEIGHT
        for codes, text in re.findall(r"(\x1b\[[\d;]*)m|([^\x1b ]+(?: [^\x1b ]+)*| +)", line):
            if codes:
                colour = restyle(codes[2:], colour, attributes)
                continue
            x, width, ink = f"{PADDING + column * CELL_WIDTH:.1f}", len(text) * CELL_WIDTH, colour
            column += len(text)
            if "reverse" in attributes:
                shapes.append(f'<rect x="{x}" y="{y}" width="{width + 0.5:.1f}" height="{CELL_HEIGHT}" fill="{ink}"/>')
                ink = PAPER
            if text.strip():
                place = f'x="{x}" y="{y + 13}" textLength="{width:.1f}"'
                style = f'fill="{ink}" class="{" ".join(sorted(attributes))}"'
                shapes.append(f"<text {place} {style}>{html.escape(text)}</text>")
    size = f'width="{COLUMNS * CELL_WIDTH + 2 * PADDING:.0f}" height="{ROWS * CELL_HEIGHT + 2 * PADDING}"'
    styles = (
        "text{font:14px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}"
        ".bold{font-weight:bold}.dim{opacity:.55}.underline{text-decoration:underline}"
    )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><style>{styles}</style>'
    return "\n".join([head, f'<rect {size} rx="8" fill="{PAPER}"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    program = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else PROJECT / "target/release/saltscope"
    with tempfile.TemporaryDirectory() as folder:
        (PROJECT / "docs/demo.svg").write_text(to_svg(capture(program, Path(folder))))
