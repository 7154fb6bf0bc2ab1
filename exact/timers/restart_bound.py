"""Bounds the chance of being wrong some clocks after a change, where samples restart a long
counter.

`Blocks` follows the chain in blocks of 2^k clocks, and its `bounds(n)` lists upper bounds on that
chance after n blocks. Longer blocks reach further, and give a looser bound.

A chain's `periods` are the lengths of those that last more than a clock, in rising order. `allowed`
is the chance of being wrong that a deadline leaves, and a `Deadline` counts clocks here.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.deadline import Deadline, fewest, log_samples
from fewbits.exact.powers import Floats
from fewbits.exact.timers.restart_blocks import Blocks, RestartChain
from fewbits.spec.errors import InputError

# The most blocks that are ever followed, and about how many a deadline and an estimate take.
_MOST_BLOCKS, _FINE_BLOCKS, _ROUGH_BLOCKS = 1 << 15, 2048, 64
_BLOCKS_A_PERIOD = 4
"""At least, in the shortest period."""
# The most states that the chain may have once a short period's phases are among them.
_MOST_UNROLLED = 512
_WORK = 2e7
"""The blocks times the entries of a matrix."""
_TAIL = 6
"""In mean reactions: how far a deadline lies, if the reaction is exponentially distributed."""


@dataclass(frozen=True)
class RestartBound:
    """Deadlines of the chain `given`, whose mean reaction in clocks is 10^`log_reaction`."""

    given: RestartChain
    log_reaction: float

    def wrong_at(self, clocks: NDArray[np.int64]) -> Floats:
        """Bound the chance of being wrong from the worst state, after each of the rising
        `clocks`."""
        if clocks[-1] > self._reach:
            raise InputError(
                f"the chance of being right can be followed for only {self._reach:,} clocks; "
                "lower --steps"
            )
        blocks = self._blocks(int(clocks[-1]), self._fine_blocks)
        # The true chance never rises, so an earlier bound holds later too.
        return np.minimum.accumulate([blocks.bounds(n // blocks.clocks).max() for n in clocks])

    def deadline(self, allowed: float) -> Deadline | None:
        """Find the fewest clocks that are shown to be enough, unless they look too far to
        follow."""
        if self.log_reaction > math.log10(self._reach / _TAIL):
            return None
        return self._search(allowed, self._fine_blocks)

    def log_rough_deadline(self, allowed: float) -> float:
        """Estimate the deadline from a few blocks, or else from the mean reaction.

        A reaction of many periods is close to exponentially distributed.

        So its deadline is the mean times −ln(`allowed`). But a mean within a factor of two (0.3
        decades) of the longest period is taken for one fixed wait, which is then the deadline.

        The blocks are tried only if no period had to be unrolled, and the mean is within
        `_ROUGH_BLOCKS` of the shortest periods.
        """
        periods = self.given.periods
        is_quick = self._chain is self.given and self.log_reaction < math.log10(
            _ROUGH_BLOCKS * periods[0]
        )
        if is_quick and (found := self._search(allowed, _ROUGH_BLOCKS)):
            return log_samples(found)
        is_one_period = abs(self.log_reaction - math.log10(periods[-1])) < 0.3
        return self.log_reaction + (0 if is_one_period else math.log10(-math.log(allowed)))

    def is_late(self, clocks: float, allowed: float) -> bool:
        """Tell whether `clocks` are surely too few, by the best place for each period's end.

        An upper bound on minus the chance of being wrong is a lower bound on that chance.

        So the blocks follow the negated chance, and the least of their bounds is the worst state's.
        A time that is too far to follow is never surely too short.
        """
        if clocks > self._reach:
            return False
        blocks = self._blocks(math.ceil(clocks), self._fine_blocks, sign=-1)
        return bool(-blocks.bounds(math.ceil(clocks / blocks.clocks)).min() > allowed)

    def _search(self, allowed: float, count: int) -> Deadline | None:
        """Find the deadline in about `count` blocks, on a horizon that grows until it is there.

        The true chance never rises, so any time at which the bound is low enough serves.
        """
        # The horizon sets the blocks' length, and begins a tenth above the mean reaction.
        horizon = math.ceil(1.1 * 10**self.log_reaction) + 1
        farthest = min(2 * _TAIL * (horizon + 2 * self.given.periods[-1]), self._reach)
        while True:
            blocks = self._blocks(horizon, count)
            most = min(_TAIL * horizon, farthest) // blocks.clocks
            least = fewest(blocks.bounds, allowed, horizon // blocks.clocks or 1, most)
            if least is not None:
                return Deadline(least * blocks.clocks, exact=blocks.clocks == 1)
            if _TAIL * horizon >= farthest:
                return None
            horizon *= _TAIL

    def _blocks(self, horizon: int, count: int, sign: int = 1) -> Blocks:
        """Prepare `sign` times the chance of being wrong, in about `count` blocks to `horizon`.

        A block's length is rounded down to a power of two, and is at most `_longest_block`.
        """
        doublings = max(min(horizon // count, self._longest_block).bit_length() - 1, 0)
        return Blocks(self._chain, doublings, sign * self._chain.wrong)

    @cached_property
    def _chain(self) -> RestartChain:
        """The chain with its far shorter periods unrolled, since they would keep the blocks
        short.

        To unroll a period is to give each of its phases states of their own. That is done where the
        longest period is over `_ROUGH_BLOCKS` times as long, and the states stay few enough.
        """
        chain = self.given
        for length in chain.periods[:-1]:
            states = len(chain.lengths) + length * np.count_nonzero(chain.lengths == length)
            if states <= _MOST_UNROLLED and length * _ROUGH_BLOCKS < chain.periods[-1]:
                chain = chain.unrolled(length)
        return chain

    @property
    def _longest_block(self) -> int:
        return max(self._chain.periods[0] // _BLOCKS_A_PERIOD, 1)

    @property
    def _reach(self) -> int:
        """The most clocks that are followed: `_MOST_BLOCKS` of the longest power of two allowed."""
        return _MOST_BLOCKS << self._longest_block.bit_length() - 1

    @property
    def _fine_blocks(self) -> int:
        """The blocks to a horizon that `_WORK` pays for, within fixed limits."""
        return int(np.clip(_WORK / self._chain.clock.size, 4 * _ROUGH_BLOCKS, _FINE_BLOCKS))
