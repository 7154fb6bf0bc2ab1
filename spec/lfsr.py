"""The linear-feedback shift register (LFSR) that gives a core its random draws."""

from math import gcd

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters

# For each length n, the middle exponents of a primitive polynomial x^n + ... + 1: the pentanomial
# nearest to 2n/9, 4n/9 and 6n/9 (none exists below n = 5). Taps that lie close together would tie
# one draw to one later draw, and make rare events come in pairs. The top third stays free, so that
# n/3 new bits per clock cost one four-input LUT each. A test checks them all.
_EXPONENTS = [
    (1,), (1,), (1,),  # n = 2 to 4
    (1, 2, 3), (1, 3, 4), (1, 3, 5), (2, 3, 5), (2, 4, 7),  # n = 5 to 9
    (2, 5, 6), (3, 5, 7), (1, 5, 8), (3, 5, 8), (2, 7, 9),  # n = 10 to 14
    (3, 7, 9), (4, 7, 10), (4, 7, 11), (3, 7, 12), (4, 9, 13),  # n = 15 to 19
    (5, 9, 13), (5, 9, 14), (5, 9, 14), (5, 11, 15), (7, 9, 16),  # n = 20 to 24
    (5, 11, 16), (6, 13, 17), (5, 11, 18), (6, 13, 19), (6, 13, 20),  # n = 25 to 29
    (7, 13, 19), (7, 14, 20), (6, 13, 23), (7, 16, 23), (7, 15, 24),  # n = 30 to 34
    (8, 15, 22), (7, 16, 23), (9, 16, 26), (9, 17, 25), (8, 18, 27),  # n = 35 to 39
    (12, 19, 26), (9, 19, 28), (8, 20, 27), (10, 19, 28), (10, 19, 30),  # n = 40 to 44
    (10, 20, 29), (11, 21, 32), (11, 21, 32), (11, 23, 33), (11, 21, 31),  # n = 45 to 49
    (11, 23, 33), (12, 24, 34), (12, 23, 34), (11, 25, 36), (12, 25, 36),  # n = 50 to 54
    (14, 24, 37), (11, 24, 38), (13, 26, 38), (13, 26, 38), (13, 26, 40),  # n = 55 to 59
    (14, 26, 43), (13, 27, 40), (15, 27, 39), (14, 29, 42), (13, 28, 43),  # n = 60 to 64
]  # fmt: skip
TAPS = dict(enumerate(_EXPONENTS, start=2))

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
