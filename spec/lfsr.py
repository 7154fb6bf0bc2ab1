"""The linear-feedback shift register (LFSR) that gives a core its random draws."""

from math import gcd

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters

# For each length n, the middle exponents of a primitive polynomial x^n + ... + 1: the pentanomial
# nearest to 2n/9, 4n/9 and 6n/9 (none exists below n = 5). Taps that lie close together would tie
# one draw to one later draw, and make rare events come in pairs. The top third stays free, so that
# n/3 new bits per clock cost one four-input LUT each. A test checks them all.
TAPS = {
    2: (1,), 3: (1,), 4: (1,), 5: (1, 2, 3), 6: (1, 3, 4), 7: (1, 3, 5), 8: (2, 3, 5), 9: (2, 4, 7),
    10: (2, 5, 6), 11: (3, 5, 7), 12: (1, 5, 8), 13: (3, 5, 8), 14: (2, 7, 9), 15: (3, 7, 9),
    16: (4, 7, 10), 17: (4, 7, 11), 18: (3, 7, 12), 19: (4, 9, 13), 20: (5, 9, 13), 21: (5, 9, 14),
    22: (5, 9, 14), 23: (5, 11, 15), 24: (7, 9, 16), 25: (5, 11, 16), 26: (6, 13, 17),
    27: (5, 11, 18), 28: (6, 13, 19), 29: (6, 13, 20), 30: (7, 13, 19), 31: (7, 14, 20),
    32: (6, 13, 23), 33: (7, 16, 23), 34: (7, 15, 24), 35: (8, 15, 22), 36: (7, 16, 23),
    37: (9, 16, 26), 38: (9, 17, 25), 39: (8, 18, 27), 40: (12, 19, 26), 41: (9, 19, 28),
    42: (8, 20, 27), 43: (10, 19, 28), 44: (10, 19, 30), 45: (10, 20, 29), 46: (11, 21, 32),
    47: (11, 21, 32), 48: (11, 23, 33), 49: (11, 21, 31), 50: (11, 23, 33), 51: (12, 24, 34),
    52: (12, 23, 34), 53: (11, 25, 36), 54: (12, 25, 36), 55: (14, 24, 37), 56: (11, 24, 38),
    57: (13, 26, 38), 58: (13, 26, 38), 59: (13, 26, 40), 60: (14, 26, 43), 61: (13, 27, 40),
    62: (15, 27, 39), 63: (14, 29, 42), 64: (13, 28, 43),
}  # fmt: skip

# 2^49 − 1 has no factor below 127, so draws of every width repeat only after the full period.
DEFAULT_LENGTH = 49
MAX_DRAW_BITS = 32
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Lfsr(Parameters):
    """A maximal-length shift register that yields a fresh draw of `width` bits per step.

    Its bits obey s[t + length] = s[t] xor s[t + tap] for each tap. The register holds the next
    `length` of them, the earliest in bit 0, and the draw is its lowest `width` bits.
    """

    length: int = DEFAULT_LENGTH
    width: int = 1
    seed: int = 1

    def validate(self) -> None:
        """Check the sizes and the seed, and that the draws keep the full period."""
        require_range("the LFSR's length", self.length, min(TAPS), max(TAPS))
        require_range("random_bits", self.width, 1, min(self.length, MAX_DRAW_BITS))
        require_range("seed", self.seed, 1, self.period)
        if gcd(self.width, self.period) > 1:
            raise InputError(
                f"draws of {self.width} bits would cut short the period of an LFSR of "
                f"{self.length} bits; change either by one"
            )

    @property
    def period(self) -> int:
        """The number of bits after which the sequence repeats."""
        return (1 << self.length) - 1

    @property
    def taps(self) -> tuple[int, ...]:
        """The middle exponents of the feedback polynomial."""
        return TAPS[self.length]

    @property
    def initial(self) -> int:
        """The register after reset.

        A small seed would give mostly zeros for thousands of bits, so it is spread by an odd
        factor, which maps distinct non-zero seeds to distinct non-zero states.
        """
        return self.seed * _GOLDEN_RATIO & self.period
