"""The two machines for two hypotheses of Hellman (1972), whose equation numbers these are."""

from collections.abc import Sequence

from fewbits.spec.core import MAX_BLOCK, MAX_LEVELS, Decider, bits_for
from fewbits.spec.errors import require_range


class Counter(Decider):
    """The saturable counter of eq. 13: up on a one, down on a zero, and H0 in the upper half.

    It resets to the lowest state that decides H0. `mirrored` swaps ones and zeros.
    """

    kind = "counter"
    headline = ("states",)

    states: int = 16
    mirrored: bool = False

    def validate(self) -> None:
        """Check the number of states."""
        require_range("states", self.states, 2, MAX_LEVELS)

    @property
    def register_bits(self) -> int:
        """The bits of the level."""
        return bits_for(self.states)

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one."""
        return (0, 1) if self.mirrored else (1, 0)


class Block(Decider):
    """The block superstate counter of eqs. 20 to 23, with `up` for N1 and `down` for N2.

    After each block of max(up, down) samples it climbs if the block began with `up` ones, and
    descends if it began with `down` zeros. It decides H0 in the upper half, and resets to the
    lowest state there. `mirrored` swaps ones and zeros.
    """

    kind = "block"
    headline = ("superstates", "up", "down")

    superstates: int = 16
    up: int = 7
    down: int = 1
    mirrored: bool = False

    def validate(self) -> None:
        """Check the number of superstates and the two run lengths."""
        require_range("superstates", self.superstates, 2, MAX_LEVELS)
        require_range("up", self.up, 1, MAX_BLOCK)
        require_range("down", self.down, 1, MAX_BLOCK)

    @property
    def length(self) -> int:
        """The samples in one block, N."""
        return max(self.up, self.down)

    @property
    def substates(self) -> int:
        """The number of states within one superstate, as Hellman (1972) counts them.

        They tell the place in a block of N, and whether it can still climb, still descend, or do
        neither. A block of one sample needs just one.
        """
        return max(3 * (self.length - 1), 1)

    @property
    def register_bits(self) -> int:
        """The bits of the superstate and the substate."""
        return bits_for(self.superstates) + bits_for(self.substates)

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one."""
        return (0, 1) if self.mirrored else (1, 0)
