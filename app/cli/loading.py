"""Keeps a command's imports cheap.

numba's objects are some hundred thousand, and live as long as the process does. Searching them for
garbage would cost a command a fifth of its time.
"""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

atexit.register(gc.freeze)  # Python would search them all once more, on its way out.
# OpenBLAS's idle threads would spin for a tenth of a second, on cores that have other work.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # the logarithm of a count of cycles
_freeze_once = cache(gc.freeze)


@contextmanager
def loading() -> Iterator[None]:
    """Hold garbage collection back during a command's imports.

    The first time, it then freezes all objects so far, so that no later collection searches them.
    """
    gc.disable()
    try:
        yield
    finally:
        _freeze_once()
        gc.enable()
