"""Holds a capture against a source, to see where that does not describe it."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom, chi2, poisson

from fewbits.design.fitting.summary import WORD, Summary
from fewbits.exact.recordings import MISSING, Array, TwoRegimes

SURPRISE = 1e-4
"""Each check cries wolf about so often."""

_BINS_IN_AN_OCTAVE = 2
_FEWEST_SPELLS = 10  # in a capture, for regimes rather than drift
_SPELLS_IN_A_PART = 30  # for its count to be about normal


class RunCounts(NamedTuple):
    """The runs of one symbol, in bins whose lengths start at each of `edges`."""

    edges: Array
    seen: Array
    expected: Array

    @classmethod
    def of(cls, summary: Summary, source: TwoRegimes, symbol: int) -> "RunCounts":
        """Runs that end with their piece count at the length seen, here and in `expected`."""
        symbols, lengths = summary.runs()
        is_counted = (symbols[1:] == symbol) & (symbols[:-1] != MISSING)
        runs = np.sort(lengths[1:][is_counted])
        octaves = np.log2(runs.max(initial=1)) + 1
        edges = np.unique(np.rint(2 ** np.arange(0, octaves, 1 / _BINS_IN_AN_OCTAVE)).astype(int))
        stretches = np.bincount(np.cumsum(symbols == MISSING), lengths * (symbols != MISSING))
        seen = len(runs) - runs.searchsorted(edges)
        expected = [(stretches - n).clip(0).sum() * source.run_chance(symbol, n) for n in edges]
        return cls(edges, -np.diff(seen, append=0), (-np.diff(expected, append=0)).clip(0))

    def misfit(self, tolerance: float) -> int | None:
        """The bin that is most surely off by more than that share, if any is."""
        too_many = poisson.sf(self.seen - 1, self.expected * (1 + tolerance))
        too_few = poisson.cdf(self.seen, self.expected * (1 - tolerance))
        chances = np.minimum(too_many, too_few)
        return int(chances.argmin()) if 4 * len(chances) * chances.min() < SURPRISE else None


def poor_runs(summary: Summary, source: TwoRegimes, tolerance: float) -> str | None:
    for symbol, name in enumerate(["zeros", "ones"]):
        counts = RunCounts.of(summary, source, symbol)
        if (worst := counts.misfit(tolerance)) is not None:
            return (
                f"the fit is poor: there are {counts.seen[worst]:,} runs of about "
                f"{counts.edges[worst]:,} {name}, where it expects {counts.expected[worst]:,.1f}"
            )
    return None


def poor_words(summary: Summary, source: TwoRegimes) -> str | None:
    """Whether a word is too full or too empty for independent samples, in a dropped piece too."""
    counts = np.flatnonzero(summary.word_counts)
    return outlier(counts, np.full_like(counts, WORD), source.p, summary.word_counts.sum())


def outlier(ones: Array, sizes: Array, p: float, tries: int) -> str | None:
    """Describe a count of ones that independent samples would not give in so many tries."""
    chances = np.minimum(binom.sf(ones - 1, sizes, p), binom.cdf(ones, sizes, p))
    if len(ones) and 2 * tries * chances.min() < SURPRISE:
        worst = chances.argmin()
        return f"the fit is poor: {sizes[worst]:,} samples in a row have {ones[worst]:,} ones"
    return None


def drift(summary: Summary, source: TwoRegimes) -> str | None:
    """Whether the capture's parts differ more than the source explains."""
    cycle = source.length0 + source.length1
    if source.p0 != source.p1 and summary.samples < _FEWEST_SPELLS * cycle:
        return "the rate drifts or jumps: the capture has too few spells to tell their lengths"
    rare = min(source.p, 1 - source.p)
    between_events = max(cycle, 1 / rare)
    merged = int(np.ceil(_SPELLS_IN_A_PART * between_events / summary.part_length))
    parts = len(summary.part_ones) // merged
    if parts < 2:
        return None
    ones = summary.part_ones[: parts * merged].reshape(parts, merged).sum(axis=1)
    length = merged * summary.part_length
    variance = max(source.count_variance(length), 1)  # a periodic source has none
    if chi2.sf(parts * ones.var() / variance, parts - 1) >= SURPRISE:
        return None
    rates = f"{ones.min() / length:.3g} to {ones.max() / length:.3g}"
    return f"the rate drifts: it is from {rates} in the capture's {parts} parts"
