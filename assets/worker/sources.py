"""Python source: compiled once, and read for what the engine wants to know about it."""

from __future__ import annotations

import ast
import functools
import itertools
import types
from typing import Any, NamedTuple

from .state import ON_USE, State, walk, watch_state


class Compiled(NamedTuple):
    code: types.CodeType
    # Each string that is written in it, with its line and column if it is written only once.
    constants: dict[str, list[Any]]
    state: State


@functools.lru_cache(maxsize=1024)
def compiled(path: str, text: str) -> Compiled:
    text = text.removeprefix("\ufeff")
    module = ast.parse(text, path)
    statements = {statement: walk(statement) for statement in module.body}
    constants: dict[str, list[Any]] = {}
    for node in itertools.chain.from_iterable(statements.values()):
        if type(node) is ast.Constant and isinstance(node.value, str):
            constants[node.value] = [] if node.value in constants else [path, node.lineno, node.col_offset + 1]
    state = watch_state(statements)
    return Compiled(compile(module, path, "exec", dont_inherit=True), constants, state)


@functools.lru_cache(maxsize=1024)
def indentations(text: str) -> dict[int, int]:
    return {number: len(line) - len(line.lstrip()) for number, line in enumerate(text.split("\n"), 1)}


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
        self.state = State(set(), set(), is_unwatched=False)
        # How often code has used what may be left from an earlier call.
        self.uses_of_state = 0

    def keeps_state(self) -> bool:
        """Whether any module may have something to remember."""
        return self.uses_of_state > 0 or self.state.is_unwatched

    def use_state(self) -> None:
        self.uses_of_state += 1

    def run(self, path: str, text: str, module: types.ModuleType, *, of_tree: bool = True) -> None:
        if of_tree:
            self.texts[path] = text
        code, constants, state = compiled(path, text)
        if of_tree:
            repeated: dict[str, list[Any]] = {
                key: [] for key in constants.keys() & self.constants.keys() if constants[key] != self.constants[key]
            }
            self.constants.update(constants)
            self.constants.update(repeated)
        self.state = self.state.beside(state)
        vars(module)[ON_USE] = self.use_state
        module.__file__ = path
        exec(code, module.__dict__)

    def places(self, frames: list[tuple[types.FrameType, int]]) -> list[list[Any]]:
        """The places of those frames that are the tree's."""
        lines = ((frame.f_code.co_filename, line) for frame, line in frames)
        return [self.place(path, line) for path, line in lines if path in self.texts]

    def place(self, path: str, number: int) -> list[Any]:
        return [path, number, indentations(self.texts[path]).get(number, 0) + 1]
