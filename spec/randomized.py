"""Hellman and Cover's randomized machine, and its faster relatives."""

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.lfsr import DEFAULT_LENGTH, Lfsr
from fewbits.spec.line import Odds, Steps


class Randomized(Steps):
    """A counter that takes each step only with some probability.

    It climbs with probability `up_chance` and descends with `down_chance`. In the two end states
    these are multiplied by `leave_bottom` and `leave_top`, Hellman and Cover's δ and κδ. Each
    probability is rounded to a draw of `random_bits`, which comes from an LFSR of `lfsr_bits`.
    """

    kind = "randomized"
    headline = ("states",)

    states: int = 16
    leave_bottom: float = 1 / 16
    leave_top: float = 1 / 16
    up_chance: float = 1
    down_chance: float = 1
    random_bits: int = 12
    lfsr_bits: int = DEFAULT_LENGTH
    seed: int = 1

    def validate(self) -> None:
        """Check that each chance is a probability that does not round to 0."""
        super().validate()
        for name in ("leave_bottom", "leave_top", "up_chance", "down_chance"):
            require_range(name, getattr(self, name), 0, 1)
        if min(self.odds) == 0:
            raise InputError(
                f"a probability rounds to 0 in {self.random_bits} bits; raise it or random_bits"
            )

    @property
    def lfsr(self) -> Lfsr:
        """The LFSR that gives one draw for each sample."""
        return Lfsr(length=self.lfsr_bits, width=self.random_bits, seed=self.seed)

    @property
    def odds(self) -> Odds:
        """The probability of each move, rounded to a number of draws.

        A move is taken if the draw is below its entry. The entries are for a step up, a step down,
        a step up from the bottom state, and a step down from the top one.
        """
        draws = 1 << self.lfsr.width
        up = self.up_chance * draws
        down = self.down_chance * draws
        return Odds(*map(round, (up, down, up * self.leave_bottom, down * self.leave_top)))
