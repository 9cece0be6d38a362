"""Python source: compiled once, and read for what the engine wants to know about it."""

from __future__ import annotations

import ast
import functools
import itertools
import re
import types
from typing import Any, NamedTuple

MUTATORS = set("append appendleft add extend insert update setdefault pop popitem remove discard clear".split())
CACHING = re.compile("cache|memo")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
ACCESSES = (ast.Subscript, ast.Attribute)


class Compiled(NamedTuple):
    code: types.CodeType
    # Each string that is written in it, with its line and column if it is written only once.
    constants: dict[str, list[Any]]
    keeps_state: bool


@functools.lru_cache(maxsize=1024)
def compiled(path: str, text: str) -> Compiled:
    text = text.removeprefix("\ufeff")
    statements = {statement: walk(statement) for statement in ast.parse(text, path).body}
    constants: dict[str, list[Any]] = {}
    for node in itertools.chain.from_iterable(statements.values()):
        if type(node) is ast.Constant and isinstance(node.value, str):
            constants[node.value] = [] if node.value in constants else [path, node.lineno, node.col_offset + 1]
    return Compiled(compile(text, path, "exec", dont_inherit=True), constants, keeps_state(statements))


def walk(root: ast.AST) -> list[ast.AST]:
    """`ast.walk` takes longer than compiling does. This leaves out the nodes that only say load or store."""
    found = [root]
    for node in found:
        for name in node._fields:
            child = getattr(node, name)
            if type(child) is list:
                found += [item for item in child if isinstance(item, ast.AST)]
            elif name != "ctx" and isinstance(child, ast.AST):
                found.append(child)
    return found


@functools.lru_cache(maxsize=1024)
def indentations(text: str) -> dict[int, int]:
    return {number: len(line) - len(line.lstrip()) for number, line in enumerate(text.split("\n"), 1)}


def keeps_state(statements: dict[ast.stmt, list[ast.AST]]) -> bool:
    """Whether one call might leave something behind for the next, in `__context__`, a global or a cache."""
    shared = {name for top, nodes in statements.items() if not isinstance(top, FUNCTIONS) for name in bound(nodes)}
    shared |= {top.name for top in statements if isinstance(top, ast.ClassDef)}
    functions = ((top, node) for top, nodes in statements.items() for node in nodes if type(node) in FUNCTIONS)
    for top, function in functions:
        if any(CACHING.search(ast.unparse(node)) for node in getattr(function, "decorator_list", ())):
            return True
        nodes = statements[top] if function is top else walk(function)
        outer = shared - bound(nodes)
        for node in nodes:
            if type(node) is ast.Global or (type(node) is ast.Name and node.id == "__context__"):
                return True
            if type(node) in ACCESSES and root_name(written_by(node)) in outer:
                return True
    return False


def bound(nodes: list[ast.AST]) -> set[str]:
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}


def written_by(node: ast.AST) -> ast.AST | None:
    if isinstance(node, ACCESSES) and not isinstance(node.ctx, ast.Load):
        return node.value
    return node.value if isinstance(node, ast.Attribute) and node.attr in MUTATORS else None


def root_name(node: ast.AST | None) -> str | None:
    while isinstance(node, ACCESSES):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def ignores_parameter(function: Any, position: int) -> bool:
    code = getattr(function, "__code__", None)
    if code is None or code.co_argcount <= position or {"locals", "vars"} & set(code.co_names):
        return False
    import dis

    name = code.co_varnames[position]
    operands = (step.argval for step in dis.get_instructions(code))
    return not any(name in operand if isinstance(operand, tuple) else name == operand for operand in operands)


class Sources:
    """What has been run since the modules were last forgotten."""

    def __init__(self) -> None:
        # The text of each file of the tree, by its path.
        self.texts: dict[str, str] = {}
        self.constants: dict[str, list[Any]] = {}
        self.keeps_state = False

    def run(self, path: str, text: str, module: types.ModuleType, *, of_tree: bool = True) -> None:
        if of_tree:
            self.texts[path] = text
        code, constants, keeps_state = compiled(path, text)
        if of_tree:
            repeated: dict[str, list[Any]] = {
                key: [] for key in constants.keys() & self.constants.keys() if constants[key] != self.constants[key]
            }
            self.constants.update(constants)
            self.constants.update(repeated)
        self.keeps_state |= keeps_state
        module.__file__ = path
        exec(code, module.__dict__)

    def places(self, frames: list[tuple[types.FrameType, int]]) -> list[list[Any]]:
        """The places of those frames that are the tree's."""
        lines = ((frame.f_code.co_filename, line) for frame, line in frames)
        return [self.place(path, line) for path, line in lines if path in self.texts]

    def place(self, path: str, number: int) -> list[Any]:
        return [path, number, indentations(self.texts[path]).get(number, 0) + 1]
