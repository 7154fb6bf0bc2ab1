"""The independent sources that a health test's figures are for. No test favours any value.

A `claim` gives each sample's min-entropy in bits. Its `likeliest` is the highest chance that this
allows a value, 2^−entropy, and `weakened` is that chance at half the entropy.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.spec.health import HealthTest


class Values(NamedTuple):
    """A group of a source's values: their `number`, and the `chance` of each."""

    chance: float
    number: int


def barely_good(claim: HealthTest) -> list[Values]:
    """Return the source that just keeps the claim.

    As many values as possible have the highest chance allowed, and one more has what is left.
    """
    number = math.floor(math.exp2(claim.entropy))
    left = 1 - number * claim.likeliest
    return [Values(claim.likeliest, number), *([Values(left, 1)] if left > 0 else [])]


def weakened(claim: HealthTest) -> list[Values]:
    """Return the source with half the claimed entropy: one likely value, and the others alike."""
    others = claim.alphabet - 1
    return [Values((1 - claim.weakened) / others, others), Values(claim.weakened, 1)]


def changes(source: ArrayLike) -> NDArray[np.float64]:
    """Return the chances [j, k] that a value in group j is followed by another one in group k."""
    chances, numbers = np.transpose(source)
    return np.array(chances * (numbers - np.eye(len(numbers))))
