"""A pseudo-terminal, which programs open as they would a board's serial port."""

import os
import select
import tty
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

_BURST_BYTES = 64
"""Answers come in short bursts, as from a USB bridge, so a slow simulation never seems silent."""
_POLL_SECONDS = 0.05


@contextmanager
def terminal(answer: Callable[[bytes], bytes]) -> Iterator[str]:
    """Yield the path of a port, behind which a thread replies with `answer` to what is written."""
    # Holding the port's end open keeps the terminal alive from one user to the next.
    ours, port = os.openpty()
    tty.setraw(port)
    os.set_blocking(ours, False)
    closing = Event()

    def serve() -> None:
        """Answer what the port's user writes, a burst at a time, until `closing` is set."""
        while not closing.is_set():
            if select.select([ours], [], [], _POLL_SECONDS)[0]:
                with suppress(BlockingIOError):  # what nobody reads is lost, as on a real line
                    os.write(ours, answer(os.read(ours, _BURST_BYTES)))

    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(serve)
        try:
            yield os.ttyname(port)
        finally:
            closing.set()
            try:
                serving.result()
            finally:
                os.close(ours)
                os.close(port)
