"""The number of the context that precedes each sample of a predictor."""

import numpy as np
from numpy.typing import NDArray

from fewbits.loops import compiled
from fewbits.spec.predictor import Predictor


class Contexts:
    """Numbers the context after each sample, with the latest sample as the lowest digit."""

    def __init__(self, core: Predictor) -> None:
        """Start with a history of zeros. `_owed` counts the samples until it is all real."""
        self._alphabet = core.alphabet
        self._history = np.zeros(core.order, np.uint8)
        self._owed = core.order

    def follow(self, samples: NDArray[np.uint8]) -> tuple[NDArray[np.uint16], int]:
        """Return the context before each sample and after the last, and how many samples lack one.

        Those are the first `order` after reset, and zeros stand in for what they lack.

        A context is the `order` samples before, read as a number in the base of the alphabet. All
        are built at once, a digit at a time from the oldest.
        """
        order, known = len(self._history), np.concatenate([self._history, samples])
        contexts = np.zeros(len(samples) + 1, np.uint16)
        for digit in range(order):
            _append_digits(contexts, np.uint16(self._alphabet), known[digit:])
        lacking = min(self._owed, len(samples))
        self._owed -= lacking
        self._history = known[len(samples) :]
        return contexts, lacking


@compiled()
def _append_digits(numbers: NDArray[np.uint16], base: np.uint16, digits: NDArray[np.uint8]) -> None:
    """Append a digit to each number in one pass, where numpy would take three."""
    for index in range(len(numbers)):
        numbers[index] = numbers[index] * base + digits[index]
