"""Says how well a source of two regimes explains a recording: its likelihood, runs and variance."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.loops import compiled

Array = NDArray[Any]

MISSING = 2
"""Stands beside the symbols 0 and 1 for samples that were not kept."""

_RESCALE_BELOW = 1e-100


class TwoRegimes(NamedTuple):
    """Each regime gives a 1 with its chance p, and then ends with a chance of 1 in its length."""

    p0: float
    length0: float
    p1: float
    length1: float

    @classmethod
    def independent(cls, p: float) -> "TwoRegimes":
        """Return the two regimes that are alike, and so give independent samples."""
        return cls(p, 2, p, 2)

    @property
    def shares(self) -> Array:
        """The long-run share of the time in each regime."""
        return np.divide([self.length0, self.length1], self.length0 + self.length1)

    @property
    def p(self) -> float:
        """The long-run share of ones."""
        return float(self.shares @ [self.p0, self.p1])

    @property
    def steps(self) -> Array:
        """For 0, 1 and MISSING, the chance to give that and go from one regime to another."""
        end0, end1 = 1 / self.length0, 1 / self.length1
        moves = np.array([[1 - end0, end0], [end1, 1 - end1]])
        gives = np.array([[1 - self.p0, 1 - self.p1], [self.p0, self.p1], [1, 1]])
        return np.asarray(gives[:, :, None] * moves)

    def run_chance(self, symbol: int, length: int) -> float:
        """Return the chance that a run of at least so many of `symbol` starts after a given
        sample."""
        run = np.linalg.matrix_power(self.steps[symbol], length)
        return float((self.shares @ self.steps[1 - symbol] @ run).sum())

    def count_variance(self, samples: int) -> float:
        """Return the variance of the number of ones among so many `samples`.

        It is the variance of independent samples, plus twice the covariances of all pairs. Samples
        k apart have the covariance `between`·memory^k, and `lags` is the sum of (samples −
        k)·memory^k.
        """
        ending = 1 / self.length0 + 1 / self.length1
        memory = 1 - ending  # the correlation of the regimes of neighbouring samples
        lags = memory * (samples - (1 - memory**samples) / ending) / ending
        between = float(self.shares.prod()) * (self.p1 - self.p0) ** 2
        return samples * self.p * (1 - self.p) + 2 * between * lags


class Likelihood:
    """The likelihood of one recording, given as runs. Each distinct run takes one matrix power."""

    def __init__(self, symbols: Array, lengths: Array) -> None:
        # A run is packed into one number, with its symbol (0, 1 or MISSING) as the lowest digit.
        distinct, self._order = np.unique(3 * lengths + symbols, return_inverse=True)
        self._lengths, self._symbols = np.divmod(distinct, 3)
        self._counts = np.bincount(self._order)

    def log(self, source: TwoRegimes) -> float:
        """Return the natural logarithm of the recording's likelihood under `source`."""
        matrices = np.tile(np.eye(2), (len(self._lengths), 1, 1))
        log_scales = np.zeros(len(matrices))
        _raise(matrices, log_scales, source.steps, self._symbols, self._lengths)
        return float(self._counts @ log_scales + _log_product(source.shares, matrices, self._order))


@compiled(_nrt=False)
def _raise(powers: Array, logs: Array, steps: Array, symbols: Array, lengths: Array) -> None:
    """Multiply each run's entry of `powers` by `steps[symbol]` to the power of its length.

    Each result is scaled to sum to 1, and `logs` gains the logarithm of its divisor. Each symbol's
    matrix is squared in place again and again, and goes into the runs whose lengths have that bit.
    """
    for symbol, square in enumerate(steps):
        log, bit = 0.0, 1
        while bit <= lengths[-1]:  # which is the largest
            for run, length in enumerate(lengths):
                if symbols[run] == symbol and length & bit:
                    logs[run] += log + _multiply(powers[run], square)
            log, bit = 2 * log + _multiply(square, square), 2 * bit


@compiled(inline="always")
def _times(first: float, second: float, matrix: Array) -> tuple[float, float]:
    """Return the row (first, second) times a 2×2 `matrix`, which is far quicker than by `@`."""
    (a, b), (c, d) = matrix
    return first * a + second * c, first * b + second * d


@compiled(inline="always")
def _multiply(left: Array, right: Array) -> float:
    """Multiply `left` by `right` in place, scale it to sum to 1, and return the sum's logarithm."""
    (a, b), (c, d) = left
    left[0], left[1] = _times(a, b, right), _times(c, d, right)
    total = left.sum()
    left /= total
    return math.log(total)


@compiled(_nrt=False)
def _log_product(start: Array, matrices: Array, order: Array) -> float:
    """Return the logarithm of the sum of the row `start` times the `matrices`, taken in `order`.

    This is the forward algorithm of a hidden Markov model. The row is rescaled before it
    underflows.
    """
    (first, second), log = start, 0.0
    for run in order:
        first, second = _times(first, second, matrices[run])
        total = first + second
        if total < _RESCALE_BELOW:
            first, second, log = first / total, second / total, log + math.log(total)
    return log + math.log(first + second)
