"""Hold bands: designs beside the best window that has a length and a threshold for each direction.

The window's figures are closed forms that favour it. They leave out relapses, and take its count
to be exact, where a design may OR each word.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import poisson

import fewbits
from fewbits.units import format_time, parse_rate, parse_samples

_LATE = 0.01
_COUNTS = np.arange(1, 1000)


class Band(NamedTuple):
    """It clears at `good` and declares at `bad`. Either decision `holds` from `low` to `high`."""

    rate: str
    word: int
    good: float
    low: float
    high: float
    bad: float
    holds: str

    def keys(self, clear, declare):
        """The requirement with those deadlines, in samples."""
        cases = [
            {"decision": "good", "p": f"0..{self.good}", "within": clear},
            {"decision": "bad", "p": f"{self.bad}..1", "within": declare},
            {"decision": "good", "p": f"0..{self.high}", "holds": self.holds},
            {"decision": "bad", "p": f"{self.low}..1", "holds": self.holds},
        ]
        return {"rate": self.rate, "word": self.word, "case": cases}


SONET = Band("155.52Mb/s", 8, 1e-7, 2e-7, 5e-7, 1e-6, "1h")
BANDS = [
    Band("2.048Mb/s", 1, 1e-5, 1e-4, 3e-4, 1e-3, "1day"),
    Band("622.08Mb/s", 16, 1e-8, 3e-8, 4e-8, 1e-7, "10min"),
    Band("1.25Gb/s", 10, 1e-10, 5e-10, 2e-9, 1e-8, "30days"),
    Band("10.3125Gb/s", 64, 1e-12, 1e-11, 2e-10, 1e-9, "1year"),
    Band("25.78125Gb/s", 128, 2e-7, 6e-7, 3e-6, 1e-5, "1h"),
    Band("44.736Mb/s", 4, 1e-6, 2.5e-6, 4e-6, 1e-5, "15min"),
    Band("2488.32Mb/s", 32, 1e-9, 2e-9, 6e-9, 1e-8, "1day"),
    Band("5Gb/s", 40, 1e-9, 1e-8, 3e-8, 1e-7, "1week"),
    Band("1MHz", 1, 2e-5, 6e-5, 1e-4, 4e-4, "8h"),
    Band("53.125Gb/s", 256, 1e-7, 4e-7, 5e-7, 2e-6, "10years"),
]


class Window(NamedTuple):
    """One direction of a window. Times are in samples."""

    deadline: float
    length: float
    threshold: int


def declaring(band, holds):
    """The quickest window to declare, which it does as soon as its count is reached.

    Each length gets the least threshold that holds. The worst phase is sought on a grid.
    """

    def window(length):
        keeps = length >= holds * poisson.sf(_COUNTS - 1, band.high * length)
        threshold = int(_COUNTS[keeps.argmax()]) if keeps.any() else math.inf
        first = np.linspace(0, length, 201)

        def short(samples):
            return poisson.cdf(threshold - 1, band.bad * samples)

        def is_late(time):
            whole, rest = np.divmod(np.maximum(time - first, 0), length)
            return (
                short(np.minimum(first, time)) * short(length) ** whole * short(rest)
            ).max() > _LATE

        early, enough = 0, 100 * length
        if is_late(enough):
            return Window(math.inf, length, threshold)
        while enough - early > 1e-4 * enough:
            middle = (early + enough) / 2
            early, enough = (middle, enough) if is_late(middle) else (early, middle)
        return Window(enough, length, threshold)

    return min(map(window, np.geomspace(1, 500, 400) / band.bad))


def clearing(band, holds):
    """The quickest window to clear, which it does after a whole one that counts too few.

    Each length gets the highest threshold that holds. At worst, the window under way is lost.
    """

    def window(length):
        threshold = int(np.sum(length >= holds * poisson.cdf(_COUNTS - 1, band.low * length)))
        stays = poisson.sf(threshold - 1, band.good * length)
        tries = math.ceil(math.log(_LATE) / math.log(max(stays, 1e-9))) if stays < 1 else math.inf
        return Window(length * (1 + tries), length, threshold)

    return min(map(window, np.geomspace(1, 500, 2000) / band.low))


def compared(band):
    """Design for 0.85 of the window's two deadlines."""
    rate = parse_rate(band.rate)
    holds = parse_samples(band.holds, rate)
    windows = clearing(band, holds), declaring(band, holds)
    clocks, count = max(w.length for w in windows) / band.word, max(w.threshold for w in windows)
    design = fewbits.design_core(band.keys(*(0.85 * each.deadline for each in windows)))
    row = {
        "link": f"{band.rate}, {band.word} a clock",
        "clear, hold, declare": f"{band.good:g}, {band.low:g}..{band.high:g}, {band.bad:g}",
        "holds": band.holds,
    }
    for name, window, got in zip(("clear", "declare"), windows, design.check.bounds, strict=False):
        row[f"to {name}"] = format_time(math.log10(got["got"] / rate))
        row[f"ratio, {name}"] = round(got["got"] / window.deadline, 2)
    bits = math.ceil(math.log2(clocks)) + (count - 1).bit_length() + 1
    return row | {"bits": design.core.state_bits, "window's bits": bits}


FIGURES = {"hold_bands": lambda: list(map(compared, BANDS))}
