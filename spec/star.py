"""The machine of Hellman (1972) for any number of hypotheses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.bands import band_decisions
from fewbits.spec.core import MAX_ALPHABET, MAX_HYPOTHESES, MAX_LEVELS, Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_STAR_BLOCK = 1 << 16
Sets = tuple[tuple[int, ...], ...]


class Star(Decider):
    """One leg of `depth` states per hypothesis. With no arguments, Hellman's three coins.

    An observation is one symbol or, with `block` above 1, the number of ones in that many bits.
    Leg k moves out on an observation in `outward[k]`, Hellman's H_k, and in on one in
    `inward[k]`, its T_k, which is by default all the others. Moving in from the innermost state
    leads to the next leg. It resets to the innermost state of leg 0.

    `thresholds` and `decisions` are a short way to give sets that are ranges.
    """

    kind = "star"

    depth: int = 4
    block: int | None = None
    alphabet: int = 2
    thresholds: tuple[int, ...] | None = None
    decisions: tuple[int, ...] | None = None
    outward: Sets | None = None
    inward: Sets | None = None

    def validate(self) -> None:
        """Check the sizes, and that the legs are given in one way only."""
        require_range("depth", self.depth, 1, MAX_LEVELS)
        require_range("alphabet", self.alphabet, 2, MAX_ALPHABET)
        require_range("block", self.length, 1, MAX_STAR_BLOCK)
        if self.length > 1 and self.alphabet > 2:
            raise InputError("blocks are made of bits; a larger alphabet needs block=1")
        if self.outward is not None and (self.thresholds, self.decisions) != (None, None):
            raise InputError("give either outward or thresholds and decisions, not both")
        require_range("the number of legs", self.hypotheses, 2, MAX_HYPOTHESES)

    @property
    def length(self) -> int:
        """The samples in one observation, N."""
        if self.block is not None:
            return self.block
        return 100 if self.alphabet == 2 and self.outward is None else 1

    @cached_property
    def pulls(self) -> NDArray[np.int8]:
        """The table, by leg and observation, of +1 for a move out, −1 for a move in, and else 0.

        It refuses an observation that would move one leg both ways.
        """
        outward = self._ranges() if self.outward is None else self._members(self.outward)
        inward = ~outward if self.inward is None else self._members(self.inward)
        if len(inward) != len(outward):
            raise InputError(f"inward must have one set for each of the {len(outward)} legs")
        for leg, observation in np.argwhere(outward & inward)[:1]:
            raise InputError(f"leg {leg} has {observation} in both outward and inward")
        return outward.astype(np.int8) - inward

    @cached_property
    def cuts(self) -> list[int]:
        """The observations that move some leg otherwise than the one below does."""
        return [int(index) + 1 for index in np.flatnonzero(np.diff(self.pulls).any(axis=0))]

    @property
    def count_limit(self) -> int:
        """The number of ones in a block beyond which more make no difference."""
        return max(self.cuts, default=0)

    @property
    def hypotheses(self) -> int:
        """The number of different decisions."""
        return len(self.pulls)

    @property
    def register_bits(self) -> int:
        """The bits of the leg, the depth, the position and the count.

        The count stops at `count_limit`. It never holds the last sample of a block, so it also
        stays below `length`.
        """
        count_bits = bits_for(min(self.count_limit + 1, self.length))
        return bits_for(self.hypotheses) + bits_for(self.depth) + bits_for(self.length) + count_bits

    @property
    def _highest_observation(self) -> int:
        return max(self.length, self.alphabet - 1)

    def _ranges(self) -> NDArray[np.bool_]:
        """Return the table, by leg and observation, of the moves out that the thresholds give.

        The thresholds cut the observations into bands, and `decisions` names each band's leg, from
        the lowest band up. By default leg 0 has the highest band, with the most ones.

        Without thresholds, single symbols have a band each, and by default symbol k has leg k. A
        block gets the three bands of Hellman's coins: up to 30% ones, from 60%, and those between.
        """
        thresholds = self.thresholds
        decisions = self.decisions
        if thresholds is None and self.length == 1:
            thresholds = tuple(range(1, self.alphabet))
            decisions = decisions or tuple(range(self.alphabet))
        elif thresholds is None:
            thresholds = (3 * self.length // 10 + 1, -(-6 * self.length // 10))
        legs = np.array(band_decisions(thresholds, decisions, self._highest_observation))
        bands = np.digitize(np.arange(self._highest_observation + 1), thresholds)
        # Each observation's column is true only in the row of its band's leg.
        return np.eye(legs.max() + 1, dtype=bool)[:, legs[bands]]

    def _members(self, sets: Sets) -> NDArray[np.bool_]:
        """Tabulate, by leg and observation, whether the leg's set has the observation."""
        members = np.zeros((len(sets), self._highest_observation + 1), bool)
        for leg, observations in enumerate(sets):
            for observation in observations:
                require_range("an observation", observation, 0, self._highest_observation)
                members[leg, observation] = True
        return members

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one.

        There is an entry for each observation: the lowest leg on which the star can rest if that
        observation repeats for ever. It is 0 if every leg moves in, since the star then passes
        through them all.
        """
        return [int(resting.argmax()) for resting in (self.pulls >= 0).T]
