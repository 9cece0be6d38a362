"""Finds what a module may remember from one call to the next, in `__context__`, a global or a cache.

The result of a call that uses none of it can be reused. So each function that does is made to say when it runs.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

# The global that those functions call.
ON_USE = "__saltscope_uses_state__"
MUTATORS = set("append appendleft add extend insert update setdefault pop popitem remove discard clear".split())
CACHING = re.compile("cache|memo")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS = (*DEFINITIONS, ast.Lambda)
ACCESSES = (ast.Subscript, ast.Attribute)


class State(NamedTuple):
    # The globals that functions write to.
    names: set[str]
    # The names that code takes from other objects, which might be modules.
    attributes: set[str]
    # It can be reached without any function saying so, and so every call counts as a use.
    is_unwatched: bool

    def beside(self, other: State) -> State:
        names, attributes = self.names | other.names, self.attributes | other.attributes
        is_taken = bool(names) and ("*" in attributes or not names.isdisjoint(attributes))
        return State(names, attributes, self.is_unwatched or other.is_unwatched or is_taken)


def watch_state(statements: dict[ast.stmt, list[ast.AST]]) -> State:
    """Takes a module's statements with all their nodes, and adds the calls of `ON_USE` to them."""
    everything = [node for nodes in statements.values() for node in nodes]
    functions = {
        node: nodes if node is top else walk(node)
        for top, nodes in statements.items()
        for node in nodes
        if isinstance(node, FUNCTIONS)
    }
    classes = {top.name for top in statements if isinstance(top, ast.ClassDef)}
    shared = classes.union(*(bound(nodes) for top, nodes in statements.items() if top not in functions))
    names = {name for node in everything if type(node) is ast.Global for name in node.names}
    for nodes in functions.values():
        written = {root_name(written_by(node)) for node in nodes if type(node) in ACCESSES}
        names |= {name for name in shared - bound(nodes) if name in written}

    uses = {node for node in everything if type(node) is ast.Name and (node.id in names or node.id == "__context__")}
    unwatched = {node for node in uses if isinstance(node.ctx, ast.Load)}
    for function, nodes in functions.items():
        if isinstance(function, DEFINITIONS) and not uses.isdisjoint(nodes):
            unwatched.difference_update(*map(walk, function.body))
            call = ast.copy_location(ast.Expr(ast.Call(ast.Name(ON_USE, ast.Load()), [], [])), function)
            function.body.insert(ast.get_docstring(function) is not None, ast.fix_missing_locations(call))
    decorators = (node for function in functions for node in getattr(function, "decorator_list", ()))
    is_cached = any(CACHING.search(ast.unparse(node)) for node in decorators)

    attributes = {node.attr for node in everything if type(node) is ast.Attribute}
    attributes |= {node.name for node in everything if type(node) is ast.alias}
    return State(names, attributes, is_cached or bool(unwatched or names & classes))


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
