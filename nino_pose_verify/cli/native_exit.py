"""Keeps a library that ends the process from giving the exit status of a verdict."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def exits_with(status: int) -> Iterator[None]:
    """Give any ``exit`` in C code this status. Out of memory, OpenBLAS says so and exits with 1."""
    if sys.platform != "linux":
        yield
        return
    running = True
    handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: running and os._exit(status))
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](handler, None, handler)
    try:
        yield
    finally:
        running = False
        libc["__cxa_finalize"](handler)  # Runs the handler while Python still can, and drops it.
