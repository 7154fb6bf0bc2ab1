"""Finds how many ones a source gives in a word, or in a whole window, by convolution and doubling.

A process is `[state, symbol, next state]`: the chance of that symbol and that next state.
"""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from fewbits.loops import compiled
from fewbits.spec.sources import Chances, Source

SMALLEST = 1e-150
"""A chance that is not 0 is kept at this or more, so that no product of two underflows."""


def per_clock(source: Source, letters: NDArray[np.uint16] | None) -> Chances:
    """Return the source's process over one word, with the `letters` for its ones as symbols.

    `letters[n]` is the letter of a word with n ones. The chances of the counts that share a letter
    are added up.

    Without `letters` a clock brings one sample, and the source's own process serves.
    """
    if letters is None:
        return source.process
    return np.apply_along_axis(partial(np.bincount, letters), 1, _word(source, len(letters) - 1))


@lru_cache(64)
def _word(source: Source, samples: int) -> Chances:
    return summed(source.process, samples, samples)


def summed(process: Chances, steps: int, most: int) -> Chances:
    """Return the process of the sum of the symbols over so many `steps`, held at `most`.

    It reads the bits of `steps` from the highest: each doubles the steps so far, and a 1 adds one.
    """
    total = np.eye(len(process))[:, np.newaxis]
    for bit in f"{steps:b}":
        total = _then(total, total, most)
        if bit == "1":
            total = _then(total, process, most)
    return total


def _then(first: Chances, second: Chances, most: int) -> Chances:
    """Return the process of the sum over `first` and then `second`, held at `most`.

    The distribution of a sum is a convolution, taken for each state in which the first part can
    end. All sums from `most` up are gathered at `most`.
    """
    states, sums = len(first), first.shape[1] + second.shape[1] - 1
    both = np.zeros((states, sums, states))
    for start, middle, end in np.ndindex(states, states, states):
        _add_convolution(both[start, :, end], first[start, :, middle], second[middle, :, end])
    return renormalized(np.add.reduceat(both, np.arange(min(sums, most + 1)), axis=1))


def _add_convolution(sums: Chances, first: Chances, second: Chances) -> None:
    """Add to `sums` the convolution of two distributions.

    All but some tens of standard deviations of a long one are tails at the floor `SMALLEST`. Only
    the rest is convolved, and every other sum that is possible gets a chance that is not 0.
    """
    if first.any() and second.any():
        (low, high), (other_low, other_high) = _span(first > 0), _span(second > 0)
        sums[low + other_low : high + other_high - 1] += SMALLEST**2
        (low, high), (other_low, other_high) = _span(first > SMALLEST), _span(second > SMALLEST)
        middle = np.convolve(first[low:high], second[other_low:other_high])
        sums[low + other_low :][: len(middle)] += middle


def _span(marks: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the place of the first mark and that after the last, or without any both ends."""
    return int(marks.argmax()), len(marks) - int(marks[::-1].argmax())


def renormalized(chances: Chances) -> Chances:
    """Scale each state's chances to add up to 1 again, or rounding would grow with each step."""
    totals = chances.sum(axis=tuple(range(1, chances.ndim)), keepdims=True)
    return floor_nonzero(chances / totals)


def floor_nonzero(values: Chances) -> Chances:
    """Raise each of `values` that is not 0 to at least `SMALLEST`, and return them.

    The change is made in place, so the array must be contiguous.

    So what is possible never underflows into what is impossible.
    """
    _floor(values.ravel("K"))
    return values


@compiled()
def _floor(values: Chances) -> None:
    for index, value in enumerate(values):
        values[index] = SMALLEST if 0 < value < SMALLEST else value
