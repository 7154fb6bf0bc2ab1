"""Goodness-of-fit tests of a source against a capture. Each returns a warning, or None.

A *piece* is an unbroken part of the capture whose runs were kept. A run of the symbol MISSING
stands for the samples that were dropped between two pieces.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import binom, chi2, poisson

from fewbits.design.fitting.summary import WORD, Summary
from fewbits.exact.recordings import MISSING, Array, TwoRegimes

SIGNIFICANCE = 1e-4
"""The chance that each test rejects a source that is right, roughly."""

_BINS_IN_AN_OCTAVE = 2
_FEWEST_EPISODES = 10  # in a capture, for regimes rather than drift
_EPISODES_IN_A_PART = 30  # for its count to be about normal


class RunCounts(NamedTuple):
    """A histogram of the runs of one symbol, in bins whose lengths start at each of `edges`."""

    edges: Array
    seen: Array
    expected: Array

    @classmethod
    def of(cls, summary: Summary, source: TwoRegimes, symbol: int) -> "RunCounts":
        """Count the runs of `symbol` in a capture, and those that `source` would give.

        A run that is cut off by the end of its piece counts at the length seen, in both.

        Both are first counted as the runs at least as long as each edge, and differences then give
        the bins. A run of n has room to start at all but n samples of a piece, each time with the
        chance `run_chance`. The first run of a piece is left out, since its start was not seen.
        """
        symbols, lengths = summary.runs()
        is_counted = (symbols[1:] == symbol) & (symbols[:-1] != MISSING)
        runs = np.sort(lengths[1:][is_counted])
        octaves = np.log2(runs.max(initial=1)) + 1
        edges = np.unique(np.rint(2 ** np.arange(0, octaves, 1 / _BINS_IN_AN_OCTAVE)).astype(int))
        pieces = np.bincount(np.cumsum(symbols == MISSING), lengths * (symbols != MISSING))
        seen = len(runs) - runs.searchsorted(edges)
        expected = [(pieces - n).clip(0).sum() * source.run_chance(symbol, n) for n in edges]
        return cls(edges, -np.diff(seen, append=0), (-np.diff(expected, append=0)).clip(0))


def poor_runs(summary: Summary, source: TwoRegimes, tolerance: float) -> str | None:
    """Describe the runs whose number is most surely off by over the share `tolerance`, if any is.

    Each bin gets a two-sided Poisson test, with Bonferroni's correction.
    """
    for symbol, name in enumerate(["zeros", "ones"]):
        edges, seen, expected = RunCounts.of(summary, source, symbol)
        too_many = poisson.sf(seen - 1, expected * (1 + tolerance))
        too_few = poisson.cdf(seen, expected * (1 - tolerance))
        chances = np.minimum(too_many, too_few)
        # The tests number two tails for each of two symbols, in each bin.
        if 4 * len(chances) * chances[worst := chances.argmin()] < SIGNIFICANCE:
            return (
                f"the fit is poor: there are {seen[worst]:,} runs of about "
                f"{edges[worst]:,} {name}, where it expects {expected[worst]:,.1f}"
            )
    return None


def poor_words(summary: Summary, source: TwoRegimes) -> str | None:
    """Describe a word of 64 samples that is too full or too empty for independent samples.

    Unlike the runs, the words are counted in the whole capture. `word_counts[n]` is the number of
    them with n ones, so each n that occurs is tested once, with all the words as the tries.
    """
    counts = np.flatnonzero(summary.word_counts)
    return outlier(counts, np.full_like(counts, WORD), source.p, summary.word_counts.sum())


def outlier(ones: Array, sizes: Array, p: float, tries: int) -> str | None:
    """Describe a count of ones that independent samples would not give in so many tries.

    Each count gets a two-sided binomial test, with Bonferroni's correction for the `tries`.
    """
    chances = np.minimum(binom.sf(ones - 1, sizes, p), binom.cdf(ones, sizes, p))
    if len(ones) and 2 * tries * chances.min() < SIGNIFICANCE:
        worst = chances.argmin()
        return f"the fit is poor: {sizes[worst]:,} samples in a row have {ones[worst]:,} ones"
    return None


def drift(summary: Summary, source: TwoRegimes) -> str | None:
    """Describe how the capture's parts differ in rate, if a chi-squared test finds that they do.

    An *episode* here is one cycle of both regimes. Neighbouring parts are merged until each should
    hold enough episodes, or rare symbols, for its count to be about normal. The variance of their
    counts is then compared with that which `source` predicts.

    The summary cuts the capture into equal parts of `part_length` samples, and `part_ones` counts
    the ones in each. A source whose regimes have the same p is independent, and has no episodes to
    lack.
    """
    cycle = source.length0 + source.length1
    if source.p0 != source.p1 and summary.samples < _FEWEST_EPISODES * cycle:
        return "the rate drifts or jumps: the capture has too few episodes to tell their lengths"
    rare = min(source.p, 1 - source.p)
    between_events = max(cycle, 1 / rare)
    merged = math.ceil(_EPISODES_IN_A_PART * between_events / summary.part_length)
    parts = len(summary.part_ones) // merged
    if parts < 2:
        return None
    ones = summary.part_ones[: parts * merged].reshape(parts, merged).sum(axis=1)
    length = merged * summary.part_length
    variance = max(source.count_variance(length), 1)  # a periodic source has none
    if chi2.sf(parts * ones.var() / variance, parts - 1) >= SIGNIFICANCE:
        return None
    rates = f"{ones.min() / length:.3g} to {ones.max() / length:.3g}"
    return f"the rate drifts: it is from {rates} in the capture's {parts} parts"
