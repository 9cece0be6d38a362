"""Starts the worker. Its standard input is the socket to the engine, and its working directory is its own."""

import gc
import logging
import os
import select
import sys
import threading
import urllib.parse  # noqa: F401  Salt has loaded it, so code gets away with a bare `import urllib`.
import warnings
from typing import NoReturn

from .guard import Guard
from .jobs import Worker

# Imports and messages make many objects and little garbage, which by default is looked for after every 700.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
LEAVING = threading.Lock()


def leave(home: str) -> NoReturn:
    import shutil

    with LEAVING:
        shutil.rmtree(home, ignore_errors=True)
        # Threads that the tree started must not keep the process alive.
        os._exit(0)


def leave_with_engine(connection: int, home: str) -> NoReturn:
    """The engine can end in the middle of a job, when nothing reads from the socket."""
    watch = select.poll()
    watch.register(connection, select.POLLHUP)
    watch.poll()
    leave(home)


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    connection = os.dup(0)
    # Whatever the tree prints might be a secret, and whatever it reads must not be the protocol.
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")

    home = os.getcwd()
    sys.path[:] = [folder for folder in sys.path if folder not in ("", home)]
    scratch = os.path.join(home, "scratch")
    os.mkdir(scratch)
    os.environ["TMPDIR"] = scratch
    guard = Guard(home)
    guard.install()
    threading.Thread(target=leave_with_engine, args=(connection, home)).start()
    try:
        Worker(connection, guard, scratch).serve()
    finally:
        leave(home)


main()
