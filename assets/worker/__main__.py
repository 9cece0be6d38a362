"""Starts the worker. Its standard input is the socket to the engine, and its working directory is its own."""

import gc
import logging
import os
import sys
import urllib.parse  # noqa: F401  Salt has loaded it, so code gets away with a bare `import urllib`.
import warnings

from .guard import Guard
from .jobs import Worker

# Imports and messages make many objects and little garbage, which by default is looked for after every 700.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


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
    try:
        Worker(connection, guard, scratch).serve()
    finally:
        import shutil

        shutil.rmtree(home, ignore_errors=True)
        # Threads that the tree started must not keep the process alive.
        os._exit(0)


main()
