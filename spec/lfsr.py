"""The source of random words."""

from dataclasses import dataclass
from math import gcd

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters

# For each length n, the middle exponents of a primitive polynomial x^n + ... + 1. Each is the
# pentanomial with the lowest exponents (none exists below n = 5), so that nearly n new bits per
# clock cost one four-input LUT each. None is a PRBS test pattern's, and a test checks them all.
TAPS = {
    2: (1,), 3: (1,), 4: (1,), 5: (1, 2, 3), 6: (1, 3, 4), 7: (1, 2, 3), 8: (2, 3, 4),
    9: (1, 3, 4), 10: (1, 3, 4), 11: (1, 2, 4), 12: (1, 4, 6), 13: (1, 3, 4), 14: (1, 3, 5),
    15: (1, 2, 4), 16: (2, 3, 5), 17: (1, 2, 3), 18: (1, 2, 5), 19: (1, 2, 5), 20: (1, 4, 6),
    21: (1, 2, 5), 22: (3, 4, 5), 23: (1, 3, 5), 24: (1, 3, 4), 25: (1, 2, 3), 26: (1, 2, 6),
    27: (1, 2, 5), 28: (1, 4, 6), 29: (1, 2, 4), 30: (1, 4, 6), 31: (1, 2, 3), 32: (2, 6, 7),
    33: (1, 4, 6), 34: (3, 4, 8), 35: (1, 7, 8), 36: (1, 7, 8), 37: (1, 4, 6), 38: (1, 5, 6),
    39: (1, 4, 7), 40: (3, 4, 5), 41: (1, 2, 3), 42: (3, 4, 7), 43: (3, 4, 6), 44: (2, 5, 6),
    45: (1, 3, 4), 46: (6, 7, 8), 47: (1, 4, 5), 48: (4, 7, 9), 49: (4, 5, 6), 50: (2, 3, 4),
    51: (1, 3, 6), 52: (1, 3, 6), 53: (1, 2, 6), 54: (3, 6, 8), 55: (1, 2, 6), 56: (2, 4, 7),
    57: (2, 3, 5), 58: (1, 5, 6), 59: (2, 4, 7), 60: (2, 4, 5), 61: (1, 2, 5), 62: (3, 5, 6),
    63: (1, 4, 5), 64: (1, 3, 4),
}  # fmt: skip

# 2^49 − 1 has no factor below 127, so words of every width repeat only after the full period.
DEFAULT_LENGTH = 49
MAX_WORD_BITS = 32
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


@dataclass(frozen=True, kw_only=True)
class Lfsr(Parameters):
    """A maximal-length shift register that yields a fresh word of `width` bits per step.

    Its bits obey s[t + length] = s[t] xor s[t + tap] for each tap. The register holds the next
    `length` of them, the earliest in bit 0, and the word is its lowest `width` bits.
    """

    length: int = DEFAULT_LENGTH
    width: int = 1
    seed: int = 1

    def validate(self) -> None:
        require_range("the LFSR's length", self.length, min(TAPS), max(TAPS))
        require_range("random_bits", self.width, 1, min(self.length, MAX_WORD_BITS))
        require_range("seed", self.seed, 1, self.period)
        if gcd(self.width, self.period) > 1:
            raise InputError(
                f"words of {self.width} bits would cut short the period of an LFSR of "
                f"{self.length} bits; change either by one"
            )

    @property
    def period(self) -> int:
        return (1 << self.length) - 1

    @property
    def taps(self) -> tuple[int, ...]:
        return TAPS[self.length]

    @property
    def initial(self) -> int:
        """The register after reset.

        A small seed would give mostly zeros for thousands of bits, so it is spread by an odd
        factor, which maps distinct non-zero seeds to distinct non-zero states.
        """
        return self.seed * _GOLDEN_RATIO & self.period
