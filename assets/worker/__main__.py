"""Starts the worker. Its standard input is the socket to the engine, and its working directory is its own."""

import logging
import os
import shutil
import socket
import sys
import tempfile
import warnings

from .guard import Guard
from .jobs import Worker


def main() -> None:
    connection = socket.socket(fileno=os.dup(0))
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
    tempfile.tempdir = scratch
    guard = Guard(home)
    sys.addaudithook(guard.audit)
    try:
        Worker(connection, guard, scratch).serve()
    finally:
        shutil.rmtree(home, ignore_errors=True)
        # Threads that the tree started must not keep the process alive.
        os._exit(0)


main()
