"""Keeps Ctrl-C from crashing a compiled loop."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` adds slow enums to this
import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def uninterrupted(loop: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hold Ctrl-C back until `loop` has returned. It is for numba functions that return arrays.

    numba runs Python code to hand an array over, and dereferences null if that raises.
    """

    @wraps(loop, updated=())
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if threading.current_thread() is not threading.main_thread():
            return loop(*arguments, **keywords)
        held = []
        usual = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
        try:
            return loop(*arguments, **keywords)
        finally:
            signal.signal(signal.SIGINT, usual)
            if held:
                signal.raise_signal(signal.SIGINT)

    return guarded
