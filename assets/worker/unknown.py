"""What the engine cannot hand to Python: an unknown value, or an object of a template, such as a macro."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn


class Unanswered(BaseException):
    """Ends a job whose result cannot be known. `except Exception` does not stop it."""


class Opaque:
    """It can be stored, printed and handed back. Any other use makes the whole call unknown."""

    __slots__ = ("_on_use", "_text", "_wire")

    def __init__(self, wire: list[Any], on_use: Callable[[int], NoReturn]) -> None:
        self._wire = wire
        self._text: str | None = wire[2]
        self._on_use = on_use

    def _use(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        self._on_use(self._wire[1])

    def __repr__(self) -> str:
        return self._text or self._use()

    def __format__(self, _specification: str) -> str:
        return repr(self)

    def __deepcopy__(self, _memo: Any = None) -> Opaque:
        return self

    __copy__ = __deepcopy__

    def __getattribute__(self, name: str) -> Any:
        # `isinstance` asks for `__class__`, and its answer would be a guess too.
        if name in Opaque.__dict__:
            return object.__getattribute__(self, name)
        return self._use()


for _operation in """
    bool len iter contains getitem setitem delitem call hash eq ne lt le gt ge int float index neg fspath
    add radd sub rsub mul rmul truediv rtruediv floordiv rfloordiv mod rmod pow rpow and rand or ror
""".split():
    setattr(Opaque, f"__{_operation}__", Opaque._use)


def wire_form(opaque: Opaque) -> list[Any]:
    return opaque._wire
