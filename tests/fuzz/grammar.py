"""Draws text from a grammar file.

A line `name:` opens a rule, and the indented lines under it hold its alternatives, separated by ` ¦ `.
In an alternative, `‹name›` stands for a rule, `⟦…⟧` is there half of the time, and `⏎` is a line feed.
`‹name!›` is always what it says, while `‹name›` in lower case is now and then `‹any›`: an argument of the wrong type.
A rule `name+` holds the ways to compute a `name`, and is used in its place until the text is deep enough.
"""

from __future__ import annotations

import re
from pathlib import Path
from random import Random

WRONG_TYPE = 0.05
COMPUTED = 0.2
DEEPEST = 3


class Grammar:
    def __init__(self, name: str) -> None:
        self.rules: dict[str, list[str]] = {}
        alternatives: list[str] = []
        for line in Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n"):
            if line.startswith("  "):
                alternatives.extend(line[2:].split(" ¦ "))
            elif line.endswith(":") and not line.startswith("#"):
                alternatives = self.rules.setdefault(line[:-1], [])
        computed = [form for name, forms in self.rules.items() if name.endswith("+") for form in forms]
        self.rules["COMPUTED"] = computed

    def draw(self, random: Random, rule: str, depth: int = 0) -> str:
        def fill(hole: re.Match[str]) -> str:
            name = hole[1].rstrip("!")
            if hole[1].islower() and name == hole[1] and random.random() < WRONG_TYPE:
                name = "any"
            if f"{name}+" in self.rules and depth < DEEPEST and random.random() < COMPUTED:
                return f"({self.draw(random, f'{name}+', depth + 1)})"
            return self.draw(random, name, depth + 1)

        text, count = random.choice(self.rules[rule]), 1
        while count:
            text, count = re.subn("⟦([^⟦⟧]*)⟧", lambda part: random.choice(("", part[1])), text)
        return re.sub("‹([^›]+)›", fill, text).replace("⏎", "\n")
