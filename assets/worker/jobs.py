"""What the engine can ask of the worker."""

from __future__ import annotations

import contextlib
import operator
import os
import signal
import sys
import types
from collections.abc import Callable
from typing import Any, NoReturn

from . import installed
from .dunders import Functions, Input, Options, Renderers, runner_functions, salt_functions, streamed, unstreamed
from .guard import Guard
from .link import Absent, Link, Message, TimeUp
from .loader import Function, Loader
from .past import Past
from .shared import Shared, members
from .sources import ignores_parameter

OPERATIONS: dict[str, Callable[..., Any]] = {
    "iterate": members,
    "length": len,
    "truth": bool,
    "contains": operator.contains,
    "call": lambda function, args, kwargs: function(*args, **kwargs),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Only a template language gets these from Salt.
TEMPLATE_VARIABLES = "tplpath tplfile tpldir tpldot slspath slsdotpath slscolonpath sls_path proxy".split()


def time_up(_signal: int, _frame: types.FrameType | None) -> NoReturn:
    raise TimeUp


def as_typed(argument: Any) -> Any:
    """Salt reads a runner's text arguments as it does those on a command line."""
    if not isinstance(argument, str):
        return argument
    if argument.isascii() and argument.isdigit():
        return int(argument)
    return {"True": True, "true": True, "False": False, "false": False, "None": None}.get(argument, argument)


class Worker:
    def __init__(self, connection: int, guard: Guard, scratch: str) -> None:
        self.link = Link(connection, guard, self.perform)
        self.tree = self.link.tree
        self.scratch = scratch
        self.past = Past(scratch, lambda path: self.link.ask("past", path) if self.link.jobs else None)
        # For each kind of module, the files that might go by each name.
        self.catalog: dict[str, dict[str, list[str]]] = {}
        self.start_loaders()
        sys.meta_path.append(self.tree)
        signal.signal(signal.SIGALRM, time_up)
        # A keyboard interrupt is for the engine, which then closes the socket.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def serve(self) -> None:
        while True:
            request = self.link.receive()
            if "tree" in request:
                self.tree.files = request["tree"]
            if "session" in request:
                self.start_session(request["session"])
            signal.setitimer(signal.ITIMER_REAL, request["seconds"])
            self.link.run(request)
            signal.setitimer(signal.ITIMER_REAL, 0)

    def start_session(self, session: Message) -> None:
        """Modules start afresh for each render, which can then be reused, unless they have something to remember."""
        if not (session["same_minion"] and self.tree.sources.keeps_state()):
            self.tree.forget()
            self.start_loaders()
        self.catalog = session["catalog"]
        self.past.start_session(session["past"], session["moved"])
        self.tree.search = session["utility_folders"]
        self.link.shared = Shared(self.tree.sources, self.link.give_up)

    def start_loaders(self) -> None:
        self.loader = Loader(self.tree, self.dunders())
        self.runners = Loader(self.tree, self.dunders() | {"__salt__": runner_functions(self.link.ask)})

    def dunders(self) -> dict[str, Any]:
        ask = self.link.ask
        return {
            "__salt__": salt_functions(ask),
            "__utils__": Functions(self.utility, lambda name: self.find_utility(name) is not None),
            "__pillar__": Input(ask, "pillar"),
            "__grains__": Input(ask, "grains"),
            "__opts__": Options(ask, lambda: self.link.jobs[-1]),
            "__context__": {},
            "__proxy__": {},
        }

    def perform(self, job: str, values: list[Any]) -> Any:
        return getattr(self, f"do_{job}")(*values)

    def do_call(self, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
        return self.enter(self.find("modules", name))(*args, **kwargs)

    def do_call_extension(self, callee: tuple[str, str], args: Any, kwargs: dict[str, Any]) -> Any:
        """A filter, test or global that the tree adds to Jinja."""
        function = self.loader.member(*callee)
        # It wants Jinja's own context or environment, and there is none.
        if hasattr(function, "jinja_pass_arg"):
            raise Absent
        return self.enter(function)(*args, **kwargs)

    def do_has(self, name: str) -> bool:
        return self.find("modules", name) is not None

    def do_ext_pillar(self, name: str, minion: str, settings: Any) -> Any:
        function = self.enter(self.find_anywhere("pillar", f"{name}.ext_pillar"))
        # Most never look at the pillar so far, and then its secrets cannot be in their result.
        pillar = {} if ignores_parameter(function, 1) else self.link.ask("input", "pillar")
        if isinstance(settings, dict):
            return function(minion, pillar, **settings)
        return function(minion, pillar, *(settings if isinstance(settings, list) else [settings]))

    def do_master_tops(self, name: str, options: dict[str, Any]) -> Any:
        """`options` are the minion's, while `__opts__` are the master's."""
        function = self.enter(self.find_anywhere("tops", f"{name}.top"))
        pillar, grains = (self.loader.dunders[dunder] for dunder in ("__pillar__", "__grains__"))
        return function(opts={**options, "pillar": pillar, "grains": grains}, grains=grains)

    def do_runner(self, args: Any, kwargs: dict[str, Any]) -> Any:
        return self.run_runner(*args, **kwargs)

    def run_runner(
        self,
        name: str,
        arg: Any = None,
        kwarg: dict[str, Any] | None = None,
        full_return: bool = False,
        saltenv: str = "base",
        jid: str | None = None,
        **kwargs: Any,
    ) -> Any:
        """One of the tree's runners, with the parameters of `saltutil.runner`."""
        import inspect

        function = self.enter(self.runners.find(self.catalog["runners"][name.partition(".")[0]], name))
        positional, named = [], {}
        for given in arg or ():
            keyword, sign, text = given.partition("=") if isinstance(given, str) else ("", "", "")
            if sign and keyword.isidentifier() and not text.startswith("="):
                named[keyword] = as_typed(text)
            else:
                positional.append(as_typed(given))
        named |= (kwarg or {}) | {key: value for key, value in kwargs.items() if not key.startswith("__")}
        if "saltenv" in inspect.signature(function).parameters:
            named["saltenv"] = saltenv
        result = function(*positional, **named)
        return {"fun": f"runner.{name}", "jid": jid, "return": result, "success": True} if full_return else result

    def do_grains(self, path: str, so_far: dict[str, Any]) -> list[Any]:
        """What each function of one `_grains` file returns."""
        import inspect

        found = []
        for function in self.loader.functions(path).values():
            wanted = inspect.signature(function).parameters
            given = {name: value for name, value in (("grains", so_far), ("proxy", None)) if name in wanted}
            found.append(self.enter(function)(**given))
        return found

    def do_render(self, name: str, argline: str, data: Any, path: str, variables: dict[str, Any]) -> Any:
        ask = self.link.ask
        own = self.find("renderers", f"{name}.render")
        if own or name == "py":
            variables = {key: value for key, value in variables.items() if key not in TEMPLATE_VARIABLES}
        if own is None and name == "py":
            return self.run_file(path, data, variables)
        render = self.enter(own or self.find_anywhere("renderers", f"{name}.render"))
        saltenv, sls = variables.pop("saltenv", "base"), variables.pop("sls", "")
        variables.update(renderers=Renderers(ask), tmplpath=path, **({"argline": argline} if argline else {}))
        own_states = list(self.catalog.get("states", ()))
        with contextlib.nullcontext() if own else installed.adapted(render, ask, self.scratch, own_states):
            return unstreamed(render(streamed(data), saltenv, sls, **variables))

    def run_file(self, path: str, text: str, variables: dict[str, Any]) -> Any:
        """A `#!py` file. As in Salt, it gets its globals only once its top level has run."""
        module = types.ModuleType(os.path.basename(path).partition(".")[0])
        self.tree.sources.run(path, text, module)
        scope = vars(module)
        for name in ("salt", "grains", "pillar", "opts"):
            scope[name] = scope[f"__{name}__"] = self.loader.dunders[f"__{name}__"]
        scope.update(variables, __env__=variables.get("saltenv"), __sls__=variables.get("sls"))
        scope["renderers"] = Renderers(self.link.ask)
        return self.enter(module.run)()

    def do_operate(self, operation: str, target: Any, *operands: Any) -> Any:
        """What a template does to an object behind a handle."""
        if operation in OPERATIONS:
            return OPERATIONS[operation](target, *operands)
        # Jinja's sandbox, in which Salt renders, hides such attributes too.
        if operation == "attribute" and operands[0].startswith("_"):
            raise Absent
        try:
            return getattr(target, operands[0]) if operation == "attribute" else target[operands[0]]
        except (AttributeError, LookupError, TypeError):
            raise Absent from None

    def find(self, kind: str, name: str) -> Function | None:
        return self.loader.find(self.catalog.get(kind, {}).get(name.partition(".")[0], []), name)

    def find_anywhere(self, kind: str, name: str) -> Function | None:
        return self.find(kind, name) or self.loader.find(installed.modules(kind).get(name.partition(".")[0], []), name)

    def find_utility(self, name: str) -> Any:
        return self.find("utils", name) or installed.utility(name)

    def utility(self, name: str) -> Any:
        found = self.find_utility(name)
        if found is None:
            raise KeyError(name)
        return found

    def enter(self, function: Function | None) -> Function:
        """Notes where the job's result comes from."""
        if function is None:
            raise Absent
        installed.replace_matchers()
        code = getattr(function, "__code__", None)
        if code is not None and code.co_filename in self.tree.sources.texts:
            self.link.jobs[-1].entry = [code.co_filename, code.co_firstlineno]
        return function
