"""Multiplies matrices of natural logarithms, for chances such as 0.9 to the power of two
million."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.elimination import Wides
from fewbits.exact.powers import Floats
from fewbits.exact.wide import INFINITY, LOG_UNIT, ZERO

ENDLESS = 1e30
"""Stands for the logarithm of infinity, which could not be multiplied by a chance of 0."""

# A scaled factor below e^−345, about 1e-150, is dropped, so that no product of two underflows. A
# scaled sum below 1e-130 may owe its digits to such factors, and is summed again.
_NEGLIGIBLE, _DOUBTFUL = -345.0, 1e-130


def logs(values: ArrayLike) -> Floats:
    """Return the natural logarithms of `values`, with −∞ for 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values), np.float64)


def of_wides(values: Wides) -> Floats:
    """Convert wide numbers to natural logarithms.

    A wide number is a complex one: its real part is the mantissa, and its imaginary part is the
    exponent, in steps whose logarithm is `LOG_UNIT`.
    """
    return np.minimum(logs(values.real) + values.imag * LOG_UNIT, ENDLESS)


def as_wides(values: Floats) -> Wides:
    """Convert natural logarithms to wide numbers.

    The nearest whole multiple of `LOG_UNIT` becomes the exponent, in the imaginary part, and the
    remainder the mantissa. Anything from half of `ENDLESS` up is infinite.
    """
    finite = np.where(abs(values) < ENDLESS / 2, values, 0)
    exponents = np.rint(finite / LOG_UNIT)
    wide = np.exp(finite - exponents * LOG_UNIT) + 1j * exponents
    return np.where(values == -np.inf, ZERO, np.where(values >= ENDLESS / 2, INFINITY, wide))


def as_log10(values: Floats) -> Floats:
    """Convert natural logarithms to base 10, with the stand-in for infinity as infinity."""
    return np.where(values >= ENDLESS / 2, np.inf, values / math.log(10))


def product(left: Floats, right: Floats) -> Floats:
    """Multiply a matrix of logarithms by another or by a vector, and give the logarithms.

    BLAS multiplies them after scaling. Entries that this would lose to underflow are summed one by
    one.
    """
    if right.ndim == 1:
        return product(left, right[:, np.newaxis])[:, 0]
    (rows, row_scales), (columns, column_scales) = _scaled(left, 1), _scaled(right, 0)
    plain = rows @ columns
    result = logs(plain) + row_scales + column_scales
    # An entry is linked if at least one of its terms is not 0.
    linked = np.isfinite(left).astype(np.float32) @ np.isfinite(right).astype(np.float32) > 0
    doubtful = linked & (plain < _DOUBTFUL)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        used = np.isfinite(left[row])
        terms = left[row, used, np.newaxis] + right[used][:, doubtful[row]]
        scaled, scales = _scaled(terms, 0)
        result[row, doubtful[row]] = np.log(scaled.sum(axis=0)) + scales[0]
    return result


def _scaled(values: Floats, axis: int) -> tuple[Floats, Floats]:
    """Return plain numbers of at most 1, and the logarithm of each row's or column's divisor."""
    scales = np.nan_to_num(values.max(axis=axis, keepdims=True), neginf=0)
    shifted = values - scales
    return np.exp(np.maximum(shifted, _NEGLIGIBLE)) * (shifted > _NEGLIGIBLE), scales


class Doubling:
    """The powers of a `matrix` A up to so many `steps`, and their sums, all as natural logarithms.

    `until` is A^steps, and `before` the sum of A^t over t < steps.
    """

    def __init__(self, matrix: Floats, leaks: Floats, steps: int) -> None:
        """Find the same pair for each power of two, and join those of the bits of `steps`.

        `leaks` has what each row lacks of adding up to 1: the chance of leaving in one step.
        """
        self.matrix = power = matrix
        self.until = total = logs(np.eye(len(matrix)))
        self.before = np.full_like(matrix, -np.inf)
        self._levels = []
        for bit in range(steps.bit_length()):
            if bit:
                total = np.logaddexp(total, product(power, total))
                power = product(power, power)
                # What stays and what has leaked add up to 1, or rounding would grow with each step.
                whole = np.logaddexp(np.logaddexp.reduce(power, axis=1), product(total, leaks))
                power -= whole[:, np.newaxis]
                total -= whole[:, np.newaxis]
            self._levels.append((power, total))
            if steps >> bit & 1:
                self.before = np.logaddexp(self.before, product(self.until, total))
                self.until = product(self.until, power)

    def expected(self, reward: Floats, values: Floats, steps: NDArray[np.int64]) -> Floats:
        """Return for each n in `steps` a row of A^n·values + Σ A^t·reward over t < n.

        Each bit of n applies that level's power to the row, and adds the rewards of that level's
        steps.
        """
        means = np.tile(values, (len(steps), 1))
        for bit, (power, total) in enumerate(self._levels):
            if len(taken := np.flatnonzero(steps >> bit & 1)):
                means[taken] = np.logaddexp(product(means[taken], power.T), product(total, reward))
        return means
