"""Hellman and Cover's bound on the error of any machine, randomized or not.

The equation and the symbols are those of Hellman (1972).
"""

import math
from collections.abc import Sequence

from fewbits.spec.cases import Case


def log_spread(cases: Sequence[Case]) -> float:
    """Return log10 of γ, the largest likelihood ratio over the smallest, at the nearest sources.

    Those are the top of the lower case's range and the bottom of the higher one's. A symbol that
    only one of them can give makes γ infinite.

    There must be two cases. A source's `corners` are the ends of its ranges, from the fewest ones
    to the most, and `distribution` has each symbol's chance.
    """
    low, high = sorted((case.source.corners for case in cases), key=lambda corners: corners[0].ones)
    pairs = [
        pair for pair in zip(low[-1].distribution, high[0].distribution, strict=True) if any(pair)
    ]
    if not all(map(all, pairs)):
        return math.inf
    ratios = [math.log10(first) - math.log10(second) for first, second in pairs]
    return max(ratios) - min(ratios)


def log_limit(states: int, cases: Sequence[Case]) -> float | None:
    """Return log10 of the least error of any machine with so many `states`, by Hellman (1972).

    No such limit is known beyond two cases of independent samples, and the result is then None.

    The error is the average of the cases' errors, weighted with their priors. It can be 0 if one
    case never occurs, or if some symbol tells the two apart for certain.
    """
    if len(cases) != 2 or any(case.source.has_memory for case in cases):
        return None
    # With m states and priors a and b, eq. 7 is (2·√(a·b·γ^(m−1)) − 1) / (γ^(m−1) − 1).
    smaller, larger = sorted(case.prior for case in cases)
    log_power = (states - 1) * log_spread(cases) if states > 1 else 0
    if smaller == 0 or log_power == math.inf:
        return -math.inf
    if log_power <= math.log10(larger / smaller):
        return math.log10(smaller)  # nothing beats always deciding for the likelier one
    # Eq. 7 with both sides of its fraction divided by γ^(m−1), which no float may hold.
    root = 10 ** (-log_power / 2)
    return math.log10((2 * math.sqrt(smaller * larger) - root) / (1 - root**2)) - log_power / 2


def least_bits(log_error: float, cases: Sequence[Case]) -> int | None:
    """Return the fewest bits for which the limit allows an error of 10^log_error.

    It tries each width in turn, with 1e-12 to spare for rounding. None means that no limit is
    known, or that 63 bits are too few.
    """
    for bits in range(1, 64):
        limit = log_limit(1 << bits, cases)
        if limit is not None and limit <= log_error + 1e-12:
            return bits
    return None
