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
        cycle = self.length0 + self.length1
        return np.array([self.length0 / cycle, self.length1 / cycle])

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
        matrices, log_scales = _powers(source.steps, self._symbols, self._lengths)
        return float(
            (self._counts * log_scales).sum() + _log_product(source.shares, matrices, self._order)
        )


@compiled()
def _powers(steps: Array, symbols: Array, exponents: Array) -> tuple[Array, Array]:
    """Return each run's power as a matrix that sums to 1, and the logarithm of its divisor.

    A run's matrix is `steps[symbol]` to the power of its length. Each symbol's matrix is squared
    again and again, and multiplied into the runs whose lengths have that bit.
    """
    powers, logs = np.zeros((len(symbols), 2, 2)), np.zeros(len(symbols))
    for run in range(len(symbols)):
        powers[run, 0, 0] = powers[run, 1, 1] = 1
    for symbol in range(3):
        square, log, bit = steps[symbol].copy(), 0.0, 1
        while bit <= exponents[-1]:  # which is the largest
            for run in range(len(symbols)):
                if symbols[run] == symbol and exponents[run] & bit:
                    logs[run] += log + _multiply(powers[run], square)
            log, bit = 2 * log + _multiply(square, square), 2 * bit
    return powers, logs


@compiled(inline="always")
def _multiply(left: Array, right: Array) -> float:
    """Multiply `left` by `right` in place, scale it to sum to 1, and return the sum's logarithm."""
    a = left[0, 0] * right[0, 0] + left[0, 1] * right[1, 0]
    b = left[0, 0] * right[0, 1] + left[0, 1] * right[1, 1]
    c = left[1, 0] * right[0, 0] + left[1, 1] * right[1, 0]
    d = left[1, 0] * right[0, 1] + left[1, 1] * right[1, 1]
    total = a + b + c + d
    left[0, 0], left[0, 1], left[1, 0], left[1, 1] = a / total, b / total, c / total, d / total
    return math.log(total)


@compiled()
def _log_product(start: Array, matrices: Array, order: Array) -> float:
    """Return the logarithm of the sum of the row `start` times the `matrices`, taken in `order`.

    This is the forward algorithm of a hidden Markov model. The row is rescaled before it
    underflows.
    """
    first, second, log = start[0], start[1], 0.0
    for run in order:
        first, second = (
            first * matrices[run, 0, 0] + second * matrices[run, 1, 0],
            first * matrices[run, 0, 1] + second * matrices[run, 1, 1],
        )
        total = first + second
        if total < _RESCALE_BELOW:
            first, second, log = first / total, second / total, log + math.log(total)
    return log + math.log(first + second)
