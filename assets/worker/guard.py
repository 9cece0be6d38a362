"""Refuses writes, subprocesses and connections. It prevents accidents; code that wants to get past it can."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from typing import Any

# Each event that changes a file, with the positions of the paths that it changes.
WRITES = {
    **dict.fromkeys("os.mkdir os.remove os.rmdir os.chmod os.chown os.truncate os.utime".split(), (0,)),
    **dict.fromkeys("os.setxattr os.removexattr os.chflags shutil.rmtree".split(), (0,)),
    **dict.fromkeys("os.rename os.link".split(), (0, 1)),
    "os.symlink": (1,),
}
SUBPROCESSES = set("subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty".split())
SIGNALS = {"os.kill", "os.killpg"}
CONNECTIONS = {
    f"socket.{name}"
    for name in "connect bind sendto sendmsg getaddrinfo gethostbyname gethostbyaddr getnameinfo".split()
}
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
WATCHED = {"open", "sqlite3.connect", *WRITES, *SUBPROCESSES, *SIGNALS, *CONNECTIONS}


class Guard:
    def __init__(self, home: str) -> None:
        self.home = os.path.realpath(home) + os.sep
        self.allowed: Collection[str] = ()
        self.tree_paths: Collection[str] = ()
        self.on_refusal: Callable[[str, str], None] = lambda _kind, _what: None
        self.on_read: Callable[[str], None] = lambda _path: None

    def install(self) -> None:
        # Even `id()` is an event, and Python calls a plain function in a fraction of the time that a method takes.
        sys.addaudithook(lambda event, args: self.audit(event, args) if event in WATCHED else None)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not args[2] & WRITING_FLAGS:
            if not isinstance(args[0], int) and not self.in_library_import():
                self.on_read(os.path.abspath(os.fsdecode(args[0])))
            return
        effect = self.effect(event, args)
        if effect is None or effect[0] in self.allowed:
            return
        if not self.in_library_import():
            self.on_refusal(*effect)
        elif effect[0] == "subprocesses":
            # Salt, for one, cannot be imported without asking `ldconfig` where OpenSSL is.
            return
        raise PermissionError(f"saltscope does not let this code {effect[1]}")

    def effect(self, event: str, args: tuple[Any, ...]) -> tuple[str, str] | None:
        """The name under which it can be allowed, and what it would do."""
        if event in SUBPROCESSES:
            return "subprocesses", "start a process"
        if event in SIGNALS:
            return ("subprocesses", "signal a process") if args[1] else None
        if event in CONNECTIONS:
            return "connections", "use the network"
        paths = [args[position] for position in WRITES.get(event, (0,))]
        for path in (os.fsdecode(path) for path in paths if not isinstance(path, int)):
            if path != os.devnull and not (os.path.realpath(path) + os.sep).startswith(self.home):
                return "writes", f"write to {path}"
        return None

    def in_library_import(self) -> bool:
        """Whether an installed library is being imported, with no code of the tree running inside that."""
        frame = sys._getframe().f_back
        while frame is not None and frame.f_code.co_filename not in self.tree_paths:
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return True
            frame = frame.f_back
        return False
