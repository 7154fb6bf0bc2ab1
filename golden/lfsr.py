"""The model of the LFSR, which gives its draws as an array."""

import numpy as np
from numpy.typing import NDArray

from fewbits.loops import compiled
from fewbits.spec.lfsr import Lfsr


class Draws:
    """An LFSR's draws, from reset on."""

    def __init__(self, lfsr: Lfsr) -> None:
        self._numbers = tuple(map(np.uint64, (lfsr.length, lfsr.width, *lfsr.taps)))
        self._register = lfsr.initial

    def take(self, count: int) -> NDArray[np.uint32]:
        """Return the next `count` draws."""
        draws = np.empty(count, np.uint32)
        self._register = _fill(draws, np.uint64(self._register), *self._numbers)
        return draws


@compiled()
def _fill(
    draws: NDArray[np.uint32],
    bits: np.uint64,
    length: np.uint64,
    width: np.uint64,
    *taps: np.uint64,
) -> int:
    """Fill `draws` from a register that holds `bits`, and return what it holds then.

    The register has the next `length` bits of the sequence, earliest lowest, and a draw is the
    lowest `width`. Bit t + length is the XOR of bit t and of bit t + tap for each tap, of which the
    last is the highest. Each draw shifts in `width` such bits.
    """
    one = np.uint64(1)
    for index in range(len(draws)):
        draws[index] = bits & ((one << width) - one)
        owed = width
        while owed:
            # The recurrence gives many bits at once, until it would need one that it has just made.
            shift = min(owed, length - taps[-1])
            fresh = bits
            for tap in taps:
                fresh ^= bits >> tap
            bits = bits >> shift | (fresh & ((one << shift) - one)) << (length - shift)
            owed -= shift
    return bits  # type: ignore[return-value]
