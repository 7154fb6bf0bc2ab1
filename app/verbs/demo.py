"""`fewbits demo`."""

from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.core import Core
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError
from fewbits.spec.predictor import Predictor
from fewbits.spec.star import Star
from fewbits.verbs.report import Report, report
from fewbits.verbs.run import Run, run

PAPER_EXAMPLE = "0101101010110101101101101"
_FLIPS = 100_000


class Showing(NamedTuple):
    """One core on one input, which `source` describes."""

    source: str
    run: Run
    report: Report


def demo(samples: Any = None, **reading: Any) -> list[Showing]:
    """Simulate, check and synthesize both papers' machines, on `samples` or on built-in inputs."""
    if samples is None and any(reading.values()):
        raise InputError("the options for reading a file need a FILE")
    if isinstance(samples, str) and samples == "-":
        raise InputError("demo reads its input four times, so it needs a file, not standard input")
    if samples is None:
        cases = _built_in()
    else:
        name = "array" if isinstance(samples, np.ndarray | list) else str(samples)
        cases = [(core, name, samples) for core in (Counter(), Block(), Star(), Predictor())]
    with ThreadPoolExecutor(1) as pool:
        reports = [pool.submit(report, core) for core, _, _ in cases]
        try:
            runs = [run(core, bits, keep=False, **reading) for core, _, bits in cases]
        except BaseException:
            pool.shutdown(cancel_futures=True)
            raise
    return [
        Showing(source, result, counted.result())
        for (_, source, _), result, counted in zip(cases, runs, reports, strict=True)
    ]


def _built_in() -> list[tuple[Core, str, Any]]:
    text = resources.files("fewbits").joinpath("passage.txt").read_bytes()
    return [
        (Counter(), "p = 0.75", _flips(0.75)),
        (Block(), "p = 0.7", _flips(0.7)),
        (Star(), "p = 0.2", _flips(0.2)),
        (Predictor(order=2), "example", [int(bit) for bit in PAPER_EXAMPLE]),
        (Predictor(), "English", np.unpackbits(np.frombuffer(text, np.uint8))),
    ]


def _flips(p: float) -> NDArray[np.bool_]:
    return np.random.default_rng(1972).random(_FLIPS) < p
