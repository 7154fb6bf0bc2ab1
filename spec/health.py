"""Continuous health tests for a noise source, after NIST SP 800-90B."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from fewbits.spec.core import Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_WIDTH = 8
LEAST_ENTROPY = 0.01
LEAST_ALPHA_POWER = -100
MAX_SMALL_STATES = 1 << 12

# Section 4.5 (b): a weakened source must be caught so surely, within so many samples.
WEAK_CHANCE = 0.5
WEAK_SAMPLES = 50_000


class HealthTest(Decider):
    """An alarm for a source of `width`-bit samples, each claimed to have `entropy` bits.

    That is min-entropy: no value has a chance above 2^−`entropy`. `alpha` is the chance of a false
    alarm that the test is set for.
    """

    headline: ClassVar[tuple[str, ...]] = ("entropy", "width", "alpha")

    latch: bool = True
    entropy: float = 1.0
    width: int = 1
    alpha: float = 2.0**-30

    def validate(self) -> None:
        """Check the claim, and refuse a test that is unlatched or synchronized."""
        require_range("width", self.width, 1, MAX_WIDTH)
        require_range(f"with width {self.width}, entropy", self.entropy, LEAST_ENTROPY, self.width)
        if not 2.0**LEAST_ALPHA_POWER <= self.alpha <= 0.5:
            raise InputError(
                f"alpha is a chance from 2^{LEAST_ALPHA_POWER} to 0.5, such as 2^-30, "
                f"not {self.alpha:g}"
            )
        if not self.latch:
            raise InputError("a health test's alarm is always latched")
        if self.synchronize:
            raise InputError("a health test must see each sample as it is used; synchronize before")

    @property
    def alphabet(self) -> int:
        """The number of values that a sample can have."""
        return 1 << self.width

    @property
    def deciding(self) -> Decider:
        """Refused, since a health test has no hypotheses to analyze."""
        raise InputError("a health test has no hypotheses; `fewbits health` gives its figures")

    @property
    def likeliest(self) -> float:
        """The highest chance that the claim allows a value."""
        return math.exp2(-self.entropy)

    @property
    def weakened(self) -> float:
        """The chance of a value once half the entropy is lost, as in section 4.5 (b)."""
        return math.exp2(-self.entropy / 2)

    @property
    def stuck_limit(self) -> int:
        """The shortest run of one value that section 4.5 (a) wants caught: more than ⌈100/H⌉."""
        return self.repeats_worth(100) + 1

    def repeats_worth(self, bits: float) -> int:
        """Return ⌈bits/H⌉, with H as it was written: in floats, 21/0.7 is above 30."""
        return math.ceil(Fraction(bits) / Fraction(str(self.entropy)))

    @property
    def formatted_alpha(self) -> str:
        """The text of `alpha`, which for a power of two is such as 2^-30."""
        mantissa, exponent = math.frexp(self.alpha)
        return f"2^{exponent - 1}" if mantissa == 0.5 else str(self.alpha)

    def _keys_as_text(self) -> Iterator[str]:
        """Yield each `key=value` of the text form, with `alpha` as a power of two if it is one."""
        for setting in super()._keys_as_text():
            yield f"alpha={self.formatted_alpha}" if setting.startswith("alpha=") else setting

    @property
    @abstractmethod
    def rule_in_words(self) -> str:
        """The rule by which the test raises its alarm, for a header or a datasheet."""


class Health(HealthTest):
    """The two approved tests of section 4.4, with the cutoffs that it prescribes."""

    kind = "health"

    def validate(self) -> None:
        """Refuse a claim under which the proportion test could never fire."""
        super().validate()
        if self.proportion_cutoff > self.window:
            raise InputError(
                f"at entropy {self.entropy:g} and alpha {self.formatted_alpha}, the proportion "
                f"test could never fire in its window of {self.window:,}; raise one of them"
            )

    @property
    def repetition_cutoff(self) -> int:
        """The number of equal samples in a row that raises the alarm."""
        return 1 + self.repeats_worth(-math.log2(self.alpha))

    @property
    def window(self) -> int:
        """The samples in one window of the adaptive proportion test."""
        return 1024 if self.width == 1 else 512

    @cached_property
    def proportion_cutoff(self) -> int:
        """The number of a window's samples equal to its first, included, that raises the alarm.

        It is the least count that a binomial over the window reaches with a chance of at most
        alpha. Decimals give the same one on every machine, as a saved core needs.
        """
        with localcontext(Context(prec=60)):
            p = 2 ** -Decimal(str(self.entropy))
            # The tail is summed from the top down. `term` is the binomial chance of just `count`.
            count = self.window
            term = p**self.window
            tail = term
            while tail <= Decimal(self.alpha):
                term *= (1 - p) / p * count / (self.window - count + 1)
                count = count - 1
                tail = tail + term
        return count + 1

    @property
    def register_bits(self) -> int:
        """The bits of the two tests' values and counts, the position and the alarm."""
        counters = self.repetition_cutoff, self.window, self.proportion_cutoff
        return 2 * self.width + sum(map(bits_for, counters)) + 1

    @property
    def rule_in_words(self) -> str:
        """The rule by which the test raises its alarm, for a header or a datasheet."""
        return (
            f"The tests of NIST SP 800-90B, section 4.4: the alarm rises at "
            f"{self.repetition_cutoff:,} equal samples in a row, or once the first sample of a "
            f"window of {self.window:,} has come {self.proportion_cutoff:,} times in it."
        )


class SmallHealth(HealthTest):
    """One candidate value and one count, in place of both approved tests (section 4.5).

    A sample that equals the candidate adds `up`, and a count of `top` or more is the alarm. Any
    other subtracts `down`. If that would go below 0, or if it is the last of `patience` misses in a
    row, the sample becomes the candidate, with a count of 0. Both start at 0.

    The other keys do not follow the claim, but are judged by it. `fewbits health` chooses them.
    """

    kind = "small_health"
    headline = (*HealthTest.headline, "up", "down", "top")

    up: int = 1
    down: int = 2
    top: int = 40
    patience: int | None = None

    def validate(self) -> None:
        """Check the steps, the top and the patience."""
        super().validate()
        require_range("top", self.top, 2, MAX_SMALL_STATES)
        require_range("up", self.up, 1, self.top - 1)
        require_range("down", self.down, 1 if self.patience is None else 0, self.top - 1)
        if self.patience is not None:
            require_range("patience", self.patience, 2, MAX_SMALL_STATES // self.top)

    @property
    def miss_bits(self) -> int:
        """The width of the register that counts misses in a row."""
        return bits_for(self.patience or 1)

    @property
    def register_bits(self) -> int:
        """The bits of the candidate, the count and the misses."""
        return self.width + bits_for(self.top + self.up) + self.miss_bits

    @property
    def rule_in_words(self) -> str:
        """The rule by which the test raises its alarm, for a header or a datasheet."""
        ends = ["a miss would take the count below 0"] if self.down else []
        ends += [f"{self.patience} samples in a row miss"] if self.patience else []
        subtracts = f"a miss subtracts {self.down}, " if self.down else ""
        return (
            "One test in place of both of NIST SP 800-90B's: a sample that equals the candidate "
            f"adds {self.up} to a count, {subtracts}and the "
            f"alarm rises at {self.top:,}. When {', or '.join(ends)}, that sample becomes the "
            "candidate, with a count of 0."
        )
