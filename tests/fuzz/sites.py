"""Generates the files of one minion: a layering of pillar, a graph of requisites, or its part of the state tops."""

from __future__ import annotations

import json
from random import Random
from typing import Any

Files = dict[str, str]
LAYERS = ["a", "b", "c", "d"]
REQUISITES = ["require", "require", "watch", "onchanges", "onfail", "prereq", "listen", "use"]
FUNCTIONS = ["test.nop", "test.nop", "cmd.run", "file.managed", "file.directory"]


def pillar_options(random: Random) -> dict[str, Any]:
    return {
        "pillar_source_merging_strategy": random.choice(
            ["smart", "smart", "recurse", "overwrite", "aggregate", "none"]
        ),
        "pillar_merge_lists": random.random() < 0.5,
        "pillar_includes_override_sls": random.random() < 0.3,
        **random.choice([{}, {}, {}, {"env_order": ["dev", "base"]}, {"renderer": "jinja|yamlex"}]),
    }


def pillar_value(random: Random, depth: int) -> Any:
    shape = random.random()
    if shape < 0.55 and depth < 2:
        return {key: pillar_value(random, depth + 1) for key in random.sample("pqr", random.randint(0, 2))}
    if shape < 0.8:
        return random.sample([1, 2, 3, "x", {"p": 1}], random.randint(0, 2))
    return random.choice([None, "", False, *range(6)])


def pillar_file(random: Random, minion: str) -> str:
    def include() -> Any:
        name = random.choice([f"{minion}.", "."]) + random.choice([*LAYERS * 8, "*", "absent"])
        options: list[Any] = [{"key": random.choice(["p", "p:q", "s"])}, {"defaults": {"given": random.randint(1, 9)}}]
        return random.choice([name, name, {name: options[0]}, {name: options[1]}, {name: options[0] | options[1]}])

    lines = [f"{key}: {json.dumps(pillar_value(random, 0))}" for key in random.sample("pqr", random.randint(0, 2))]
    if random.random() < 0.3:
        lines.append("given: {{ given | default(0) }}")
    if random.random() < 0.3:
        shared = json.dumps({"p": pillar_value(random, 1), "q": pillar_value(random, 1)})
        first, second = random.sample("stu", 2)
        lines += [f"{first}: &shared {shared}", f"{second}: " + random.choice(["*shared", "{<<: *shared, q: 0}"])]
    if random.random() < 0.5:
        lines.append(f"include: {json.dumps([include() for _ in range(random.randint(1, 2))])}")
    return "".join(f"{line}\n" for line in lines)


def pillar_layers(random: Random, minion: str) -> Files:
    """`top.sls` holds this minion's part of an environment's section."""
    files: Files = {}
    for root in ["pillar", "pillar-dev"][: random.choice([1, 1, 2])]:
        files |= {f"{root}/{minion}/{name}.sls": pillar_file(random, minion) for name in LAYERS}
        files[f"{root}/top.sls"] = ""
        for target in [minion, f"{minion}*"][: random.randint(1, 2)]:
            names: list[Any] = [
                f"{minion}.{name}" for name in random.choices([*LAYERS * 3, "*"], k=random.randint(1, 3))
            ]
            names += random.choice([[], [], [{"order": random.randint(-1, 2)}], [{"ignore_missing": True}]])
            files[f"{root}/top.sls"] += f"  '{target}': {json.dumps(names)}\n"
    return files


def requisite_options(random: Random) -> dict[str, Any]:
    return {"state_auto_order": random.random() < 0.8}


def requisite_graph(random: Random, minion: str) -> Files:
    ids = random.sample("abcde", random.randint(2, 5))
    functions = {state: random.choice(FUNCTIONS) for state in ids}
    homes = {state: random.choice(["init", "more"]) for state in ids}
    names = {state: random.choice([[], [], [], [f"/{state}"], [f"/{state}2", f"/{state}1"]]) for state in ids}

    def target(state: str) -> Any:
        module, name = functions[state].split(".")[0], random.choice([state, *names[state]])
        usual = [{module: state}, {module: name}, {module: name}, state, name, {"id": state}]
        rare = [{"sls": f"{minion}.more"}, {module: f"*{state}*"}, {module: "absent"}, {"sls": f"{minion}.m*"}]
        return random.choice(usual * 8 + rare)

    def requisites(state: str) -> list[Any]:
        """Mostly along the order of `ids`, since a cycle hides all else."""
        found = {}
        for kind in random.sample(REQUISITES, random.choice([0, 1, 1, 2])):
            suffix = random.choice(
                ["", "", "_in", "_any" if kind in REQUISITES[:5] else "", "_all" * (kind == "onfail")]
            )
            earlier, later = ids[: ids.index(state)], ids[ids.index(state) + 1 :]
            others = ids if random.random() < 0.03 else later if (suffix == "_in") != (kind == "prereq") else earlier
            if others:
                found[kind + suffix] = [target(other) for other in random.choices(others, k=random.choice([1, 1, 2]))]
        return [{kind: targets} for kind, targets in found.items()]

    def arguments(state: str) -> list[Any]:
        found: list[Any] = []
        if len(names[state]) == 1:
            found.append({"name": names[state][0]})
        elif names[state]:
            own = random.choice([{"user": "own"}, {"order": 3}, *requisites(state)])
            found.append({"names": [random.choice([name, name, {name: [own]}]) for name in names[state]]})
        if random.random() < 0.3:
            found.append({"order": random.choice(["first", "last", 1, 2, -1, 0, 10001, 1.5])})
        if random.random() < 0.4:
            found.append({random.choice(["user", "group"]): state})
        if random.random() < 0.04:
            slips = [
                None,
                "a",
                1,
                [],
                [None],
                [1],
                [[state]],
                {"test": "a"},
                [{"test": None}],
                [{"test.nop": "a"}],
                True,
            ]
            found.append(
                {random.choice([*REQUISITES, "require_in", "use_in", "names", "name", "order"]): random.choice(slips)}
            )
        return found + requisites(state)

    texts = {"init": "include: [.more]\n", "more": ""}
    for state in random.sample(ids, len(ids)):
        second = ", pkg.installed: []" * (random.random() < 0.1)
        texts[homes[state]] += f"{state}: {{{functions[state]}: {json.dumps(arguments(state))}{second}}}\n"
    for home in texts:
        state = random.choice(ids)
        if random.random() < 0.2:
            key = random.choice([functions[state], functions[state].split(".")[0], "test.nop"])
            texts[home] += f"extend: {json.dumps({state: {key: arguments(state)}})}\n"
        if random.random() < 0.06:
            texts[home] += f"exclude: {json.dumps([random.choice([{'id': state}, {'sls': f'{minion}.more'}])])}\n"
    files = {f"salt/{minion}/{home}.sls": text for home, text in texts.items()}
    return files | {"salt/top.sls": f"  {minion}: [{minion}]\n"}


def top_options(random: Random) -> dict[str, Any]:
    return {
        "top_file_merging_strategy": random.choice(["merge", "merge", "same", "merge_all"]),
        **random.choice([{}, {}, {"env_order": ["dev", "base"]}, {"default_top": "dev"}, {"state_top_saltenv": "dev"}]),
    }


def state_tops(random: Random, minion: str) -> Files:
    """Targets and includes over two environments. No target can match another minion."""

    def target() -> tuple[str, list[Any]]:
        terms = [
            "G@os:Debian",
            "G@os:deb*",
            "G@b:c:x",
            "P@os:(Arch|Deb)",
            "G@b:c",
            "G@no:*",
            "L@x,y",
            "E@m\\d",
            "m*",
            "x*",
        ]
        words = [random.choice(["", "", "not "]) + term for term in random.sample(terms, 3)]
        joined = (
            f"{words[0]} {random.choice(['and', 'or'])} {words[1]} {random.choice(['and', 'or', 'or', ''])} {words[2]}"
        )
        simple = [
            (minion, []),
            (f"{minion}*", []),
            (f"x,{minion}", [{"match": "list"}]),
            (f"id:{minion}", [{"match": "grain"}]),
        ]
        return random.choice([*simple, *[(f"{minion} and ( {joined} )", [])] * 3])

    def name() -> Any:
        return f"{minion}." + random.choice([*LAYERS[:3] * 8, "[ab]", "absent"])

    def extras(env: str) -> list[list[Any]]:
        return [[], [], [name()], [{env: name()}]]

    files = {}
    for root, env, other in [("salt", "base", "dev"), ("salt-dev", "dev", "base")]:
        for layer in LAYERS[:3]:
            includes = [name(), name(), "." + random.choice(LAYERS[:3]), {other: name()}]
            text = f"include: {json.dumps(random.sample(includes, random.choice([0, 0, 1, 2])))}\n"
            files[f"{root}/{minion}/{layer}.sls"] = text + f"{layer}-{env}: test.nop\n"
        blocks = dict(target() for _ in range(random.randint(1, 2)))
        listed = {key: [*head, name(), *random.choice(extras(other))] for key, head in blocks.items()}
        files[f"{root}/top.sls"] = "".join(f"  '{key}': {json.dumps(names)}\n" for key, names in listed.items())
    return files
