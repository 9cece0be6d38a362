"""The worker's end of the socket: it takes jobs, asks questions, and says how each job ended."""

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from .guard import Guard
from .loader import Tree
from .shared import Shared
from .unknown import Unanswered

Message = dict[str, Any]
ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


class EngineError(Exception):
    """A call to `__salt__` failed. The engine keeps the problem, under this number."""

    def __init__(self, number: int, text: str) -> None:
        super().__init__(text)
        self.number = number


class Absent(BaseException):
    """No module offers the function that a job names."""


class TimeUp(BaseException):
    """The job has run past its time limit. `except Exception` does not stop it."""


class Job:
    def __init__(self, allowed: list[str], earlier_uses_of_state: int) -> None:
        self.allowed = allowed
        self.earlier_uses_of_state = earlier_uses_of_state
        # How it ends, whatever its code goes on to catch and return.
        self.verdict: Message | None = None
        self.opened: set[str] = set()
        # The place of the function that it runs.
        self.entry: list[Any] | None = None


class Link:
    def __init__(self, connection: int, guard: Guard, perform: Callable[[str, list[Any]], Any]) -> None:
        self.lines = os.fdopen(connection, "rb")
        self.replies = os.fdopen(connection, "wb", closefd=False)
        self.guard = guard
        self.perform = perform
        self.tree = Tree()
        self.shared = Shared(self.tree.sources, self.give_up)
        self.jobs: list[Job] = []
        # The tree's code may ask from threads of its own.
        self.turn = threading.RLock()
        guard.on_refusal = lambda kind, what: self.settle({"done": "refused", "kind": kind, "what": what})
        guard.on_read = lambda path: self.jobs[-1].opened.add(path) if self.jobs else None

    def receive(self) -> Message:
        line = self.lines.readline()
        if not line:
            raise SystemExit
        message: Message = json.loads(line)
        return message

    def send(self, job: Job, message: Message) -> None:
        sources = self.tree.sources
        message["uses_state"] = sources.state.is_unwatched or sources.uses_of_state > job.earlier_uses_of_state
        message["shared"] = self.shared.take_outgoing()
        self.replies.write(ENCODER.encode(message).encode(errors="replace") + b"\n")
        self.replies.flush()

    def ask(self, question: str, *values: Any) -> Any:
        with self.turn:
            self.shared.notice_writes()
            encoded = [self.shared.encode(value) for value in values]
            self.send(self.jobs[-1], {"ask": question, "values": encoded, "at": self.stack()})
            while "do" in (answer := self.receive()):
                self.run(answer)
            self.shared.receive(answer["shared"])
        if "error" in answer:
            raise EngineError(answer["error"], answer["text"])
        if "value" not in answer:
            raise KeyError(values[0])
        return self.shared.decode(answer["value"])

    def run(self, request: Message) -> None:
        job, released = Job(request["allowed"], self.tree.sources.uses_of_state), []
        self.jobs.append(job)
        self.guard.allowed, self.guard.tree_paths = job.allowed, self.tree.sources.texts
        try:
            self.shared.receive(request["shared"])
            values = [self.shared.decode(value) for value in request["values"]]
            try:
                result = self.perform(request["do"], values)
            finally:
                self.shared.notice_writes()
            outcome = {"done": "value", "value": self.shared.encode(result), "entry": job.entry}
            # `values` are still held, so an argument that every call gets is not sent again.
            released = self.shared.release()
        except BaseException as error:
            outcome = self.failure(error)
        self.jobs.pop()
        self.guard.allowed = self.jobs[-1].allowed if self.jobs else ()
        outcome = outcome if outcome["done"] == "late" else job.verdict or outcome
        opened = sorted(path for path in job.opened if not path.startswith((self.guard.home, sys.prefix, "/proc/")))
        self.send(job, {**outcome, "opened": opened, "released": released})

    def failure(self, error: BaseException) -> Message:
        places = self.tree.sources.places(list(traceback.walk_tb(error.__traceback__)))[::-1]
        if isinstance(error, Absent):
            return {"done": "absent"}
        if isinstance(error, TimeUp):
            return {"done": "late", "at": places}
        if isinstance(error, EngineError):
            return {"done": "passed-on", "number": error.number, "at": places}
        if isinstance(error, ModuleNotFoundError):
            return {"done": "lacks", "what": str(error.name or error).partition(".")[0], "at": places}
        try:
            text = str(error)
        except BaseException:
            text = ""
        if isinstance(error, SyntaxError) and error.filename in self.tree.sources.texts:
            text, places = error.msg, [[error.filename, error.lineno or 1, error.offset or 1], *places]
        is_constant = text.strip("'") in self.tree.sources.constants
        return {"done": "raised", "kind": type(error).__name__, "what": text, "constant": is_constant, "at": places}

    def settle(self, verdict: Message) -> None:
        if self.jobs and self.jobs[-1].verdict is None:
            self.jobs[-1].verdict = {**verdict, "at": self.stack()}

    def give_up(self, number: int) -> NoReturn:
        self.settle({"done": "unknown", "number": number})
        raise Unanswered

    def stack(self) -> list[list[Any]]:
        """Where the tree's code is, innermost first."""
        return self.tree.sources.places(list(traceback.walk_stack(sys._getframe())))
