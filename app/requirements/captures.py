"""The captures that a requirement's cases name, each fitted once."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from fewbits.samples.request import Request
from fewbits.spec.errors import InputError
from fewbits.spec.sources import Source

if TYPE_CHECKING:
    from fewbits.design.fitting.fit import Fit

CONFIDENCE = 0.99
"""That a capture's ranges hold the truth. Several captures then hold together at 95% or so."""

READING_KEYS = (
    "format", "column", "signal", "clock", "valid", "sample_rate", "every_row", "lsb_first",
    "ones", "time_unit", "radix", "out_of",
)  # fmt: skip


class Capture(NamedTuple):
    """A case's capture: its samples, the options for `reading` them, and their `fit`."""

    name: str
    samples: Any  # a path or an array
    reading: dict[str, Any]
    fit: "Fit"


@dataclass(frozen=True)
class Captures:
    """The captures of a requirement by case, gathered as it is read.

    Its sources have the ranges that captures so many `times` as long would leave.
    """

    by_case: dict[int, Capture] = field(default_factory=dict)
    times: float = 1

    def source(self, case: int, entry: Mapping[str, Any], folder: Path) -> Source:
        """Return the source, with ranges, that fits the capture named in a case's `entry`."""
        if case not in self.by_case:
            self.by_case[case] = _fitted(entry, folder)
        return self.by_case[case].fit.source(self.times)


def _fitted(entry: Mapping[str, Any], folder: Path) -> Capture:
    """Check the keys that say how to read a case's capture, and fit a source to it.

    A path starts at `folder`. The keys are converted to a `Request` only to check them.
    """
    from fewbits.captures import fit_capture  # numba and scipy are slow to load

    samples = entry["capture"]
    name = "array"
    if isinstance(samples, str | os.PathLike):
        name = os.fspath(samples)
        samples = folder / samples
        if samples.is_fifo():
            raise InputError("a capture is read twice, so it must be a file and not a pipe")
    elif not hasattr(samples, "dtype"):
        raise InputError('give the name of one file, such as capture = "good.vcd"')
    reading = {key: entry[key] for key in READING_KEYS if key in entry}
    try:
        msgspec.convert(reading | {"for_rate": True}, Request)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    return Capture(name, samples, reading, fit_capture(samples, CONFIDENCE, **reading))
