"""Measures every figure in the docs. `python -m benchmarks --help` says how."""

import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
"""Other people's recordings, which docs/benchmarks.md lists. They are not in the repository."""


class Unavailable(Exception):  # noqa: N818
    """A figure cannot be measured on this machine, so its table stays as it is."""


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The shortest time that `action` takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)
