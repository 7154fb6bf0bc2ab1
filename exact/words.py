"""Finds how many ones a source gives in a word, or in a whole window, by convolution and doubling.

A process is `[state, symbol, next state]`: the chance of that symbol and that next state.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.sources import Chances, Source

SMALLEST = 1e-150
"""A chance that is not 0 is kept at this or more, so that no product of two underflows."""


def per_clock(source: Source, letters: NDArray[np.uint16] | None) -> Chances:
    """Return the source's process over one word, with the `letters` for its ones as symbols.

    `letters[n]` is the letter of a word with n ones. The chances of the counts that share a letter
    are added up, by a product with a matrix that has a 1 at each [n, letters[n]].

    Without `letters` a clock brings one sample, and the source's own process serves.
    """
    if letters is None:
        return source.process
    by_ones = _word(source, len(letters) - 1)
    return np.asarray(np.einsum("snt,nl->slt", by_ones, np.eye(letters.max() + 1)[letters]))


@lru_cache(256)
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
    states = len(first)
    both = np.zeros((states, max(first.shape[1] + second.shape[1] - 1, most + 1), states))
    for start, middle, end in np.ndindex(states, states, states):
        sums = np.convolve(first[start, :, middle], second[middle, :, end])
        both[start, : len(sums), end] += sums
    both[:, most] = both[:, most:].sum(axis=1)
    return renormalized(both[:, : min(first.shape[1] + second.shape[1] - 1, most + 1)])


def renormalized(chances: Chances) -> Chances:
    """Scale each state's chances to add up to 1 again, or rounding would grow with each step."""
    totals = chances.sum(axis=tuple(range(1, chances.ndim)), keepdims=True)
    return floor_nonzero(chances / totals)


def floor_nonzero(values: Chances) -> Chances:
    """Raise in place each of `values` that is not 0 to at least `SMALLEST`, and return them.

    So what is possible never underflows into what is impossible.
    """
    values[(values > 0) & (values < SMALLEST)] = SMALLEST
    return values
