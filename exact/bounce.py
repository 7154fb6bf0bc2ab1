"""How long an input may bounce on its way from one level to the other, for one clean change.

It is a shortest path, from the states that the old level leaves to one that spoils the change.

A *bounce* is a time in which the samples can be anything. A clean change is *spoilt* if the output
then never changes, or changes and goes back. `Shortened.times_to(goals)` gives from each state the
fewest clocks to one of `goals`, by any input or by one steady column.

In the `Shortened` machine, entering state s stands for `clocks[s]` real clocks. `column(level)` is
the column of `moves` for a steady level.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.timers.shortened import Shortened


@dataclass(frozen=True)
class Edge:
    """The input's change to the steady `level`, which should change the output to `decision`.

    The other level has lasted at least `after` samples, or for ever if that is None.
    """

    short: Shortened
    level: int
    decision: int
    after: float | None = None

    @property
    def longest_bounce(self) -> float:
        """The most samples that can be anything, with the output still changing just once."""
        return max(float(self.times_to_spoil[self.starts].min(initial=np.inf)) - 1, 0)

    @cached_property
    def times_to_spoil(self) -> NDArray[np.float64]:
        """From each state, the fewest samples that rule out one clean change."""
        times_to = self.short.times_to
        return np.minimum(times_to(self.spoilt), times_to(self.can_fall_back) + 1)

    @cached_property
    def starts(self) -> NDArray[np.bool_]:
        """The states with the old decision in which the other level can leave the machine.

        They are those that an endless run of that level keeps visiting, and those in which a run of
        at least `after` samples can end.
        """
        short, column = self.short, self.short.column(1 - self.level)
        # The longest run of that level that ends in each state, by doubling.
        longest = np.zeros(short.whole.states)
        for onward, clocks in short.leaps(column) if self.after else ():
            np.maximum.at(longest, onward, longest + clocks)
        return (short.settled(column) | (longest >= (self.after or np.inf))) & ~self._has_changed

    @cached_property
    def spoilt(self) -> NDArray[np.bool_]:
        """The states from which the new level gives no change, or one that does not last.

        Holding the new level either never reaches the new decision, or reaches a state that has it
        and will lose it again.
        """
        short, column = self.short, self.short.column(self.level)
        relapses = self._has_changed & ~short.stays_at(self.decision, column)
        never_changes = np.isinf(short.times_to(self._has_changed, column))
        return never_changes | np.isfinite(short.times_to(relapses, column))

    @cached_property
    def can_fall_back(self) -> NDArray[np.bool_]:
        """The states with the new decision, from which one sample brings back the old one."""
        return self._has_changed & ~self._has_changed[self.short.moves].all(axis=1)

    @cached_property
    def _has_changed(self) -> NDArray[np.bool_]:
        return np.equal(self.short.whole.decisions, self.decision)
