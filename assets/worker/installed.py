"""The parts of an installed Salt that saltscope has no copy of: renderers, external pillars, tops and utilities."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import re
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from .dunders import Ask, Functions


@functools.cache
def folders(kind: str) -> list[str]:
    """Where Salt and its extensions keep one kind of module."""
    tag = {"renderers": "render", "tops": "top"}.get(kind, kind)
    found: list[str] = importlib.import_module("salt.loader")._module_dirs({}, kind, tag)
    return found


@functools.cache
def modules(kind: str) -> dict[str, list[str]]:
    """The files that might go by each name, found without running them."""
    import glob

    found: dict[str, list[str]] = {}
    for path in (path for folder in folders(kind) for path in sorted(glob.glob(f"{glob.escape(folder)}/[!_]*.py"))):
        with open(path, encoding="utf-8") as file:
            declared = re.findall(r"""^__virtualname__ = ["'](\w+)""", file.read(), re.MULTILINE)
        for name in {os.path.basename(path).removesuffix(".py"), *declared}:
            found.setdefault(name, []).append(path)
    return found


def utility(name: str) -> Any:
    module, _, function = name.partition(".")
    return getattr(importlib.import_module(f"salt.utils.{module}"), function, None)


@functools.cache
def code_of(path: str) -> types.CodeType:
    with open(path, encoding="utf-8") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def matchers(salts_own: Callable[..., Any], opts: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
    """`salt.loader.matchers`, in its plain use. Salt's loader would list its folders and copy every option."""
    own_folder = os.path.join(opts.get("extension_modules") or "", "matchers")
    if args or kwargs or opts.get("matchers_dirs") or opts.get("module_dirs") or os.path.isdir(own_folder):
        return salts_own(opts, *args, **kwargs)
    dunders = {"__opts__": opts, "__grains__": opts.get("grains", {}), "__context__": {}, "__salt__": {}}

    def scope(name: str) -> dict[str, Any]:
        found = dict(dunders, __name__=name)
        for path in modules("matchers").get(name, [])[:1]:
            found["__file__"] = path
            exec(code_of(path), found)
        return found

    def has(name: str) -> bool:
        return name.partition(".")[2] in scope(name.partition(".")[0])

    return Functions(lambda name: scope(name.partition(".")[0])[name.partition(".")[2]], has)


def replace_matchers() -> None:
    """External pillars make a loader of matchers for each minion and target."""
    loader = sys.modules.get("salt.loader")
    if loader and not isinstance(loader.matchers, functools.partial):
        vars(loader)["matchers"] = functools.partial(matchers, loader.matchers)


class FileClient:
    """Serves `salt://` files from the engine, as copies in the worker's own folder."""

    def __init__(self, ask: Ask, cache: str) -> None:
        self.ask, self.cache = ask, cache

    def cache_file(self, url: str, saltenv: str = "base") -> str:
        name = os.path.normpath("/" + url.removeprefix("salt://")).lstrip("/")
        path = os.path.join(self.cache, "files", saltenv, name)
        try:
            text = self.ask("file", name, saltenv)
        except KeyError:
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)
            return ""
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        return path

    def get_file(self, url: str, _destination: str, _makedirs: bool, saltenv: str) -> str:
        return self.cache_file(url, saltenv)

    def destroy(self) -> None:
        """It holds no connection."""

    def __enter__(self) -> FileClient:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.destroy()


@contextlib.contextmanager
def adapted(render: Callable[..., Any], ask: Ask, scratch: str, own_states: list[str]) -> Iterator[None]:
    """Keeps one of Salt's renderers from looking for a master, or for what this host has installed."""
    scope = render.__globals__
    client = FileClient(ask, scratch)
    importlib.import_module("salt.fileclient").get_file_client = lambda *_args, **_kwargs: client  # type: ignore[attr-defined]
    options = scope["__opts__"]
    scope["__opts__"] = {**options, "cachedir": scratch, "file_client": "remote"}
    if "load_states" in scope:
        factory = importlib.import_module("salt.utils.pyobjects").StateFactory
        scope["StateFactory"] = lambda module, **_functions: factory(module)
        scope["get_file_client"] = lambda _options: client
        scope["__context__"]["pyobjects_states"] = dict.fromkeys([*modules("states"), *own_states], ())
    try:
        yield
    finally:
        scope["__opts__"] = options
