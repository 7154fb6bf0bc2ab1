"""`fewbits demo`."""

from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from fewbits.samples.request import FileOptions
from fewbits.spec.core import Core
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError
from fewbits.spec.predictor import Predictor
from fewbits.spec.star import Star
from fewbits.synth.resources import Report
from fewbits.verbs.report import report
from fewbits.verbs.run import Run, run

# The example sequence of Cover and Shenhar (1977).
PAPER_EXAMPLE = "0101101010110101101101101"
_FLIPS = 100_000


class Showing(NamedTuple):
    """One core on one input, which `source` describes."""

    source: str
    run: Run
    report: Report


def demo(samples: Any = None, **reading: Unpack[FileOptions]) -> list[Showing]:
    """Simulate, check and synthesize the machines of Hellman (1972) and Cover and Shenhar (1977).

    Args:
        samples: A path or an array, or None for built-in inputs.
        reading: How to read a file, such as `format` or `column`.
    """
    if samples is None:
        if any(reading.values()):
            raise InputError("the options for reading a file need a FILE")
        cases = _built_in()
    else:
        name = "array" if isinstance(samples, np.ndarray | list) else str(samples)
        if name == "-":
            raise InputError(
                "demo reads its input four times, so it needs a file, not standard input"
            )
        cases = [(core, name, samples) for core in (Counter(), Block(), Star(), Predictor())]
    pool = ThreadPoolExecutor(1)  # Synthesis goes on beside the simulations.
    try:
        reports = pool.map(report, [core for core, _, _ in cases])
        return [
            Showing(source, run(core, bits, keep=False, **reading), next(reports))
            for core, source, bits in cases
        ]
    finally:
        pool.shutdown(cancel_futures=True)


def _built_in() -> list[tuple[Core, str, Any]]:
    """List each core of the demo with the name of its input and that input's bits."""
    text = resources.files("fewbits").joinpath("passage.txt").read_bytes()
    return [
        (Counter(), "p = 0.75", _flips(0.75)),
        (Block(), "p = 0.7", _flips(0.7)),
        (Star(), "p = 0.2", _flips(0.2)),
        (Predictor(order=2), "example", list(map(int, PAPER_EXAMPLE))),
        (Predictor(), "English", np.unpackbits(np.frombuffer(text, np.uint8))),
    ]


def _flips(p: float) -> NDArray[np.bool_]:
    return np.random.default_rng(1972).random(_FLIPS) < p
