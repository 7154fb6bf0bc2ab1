"""Bounds the chance of being wrong some clocks after a change, where the matrices are sparse.

A dense envelope would be too slow there, so the phases are taken on a fixed grid. Whatever state a
change finds, it goes on to one that is met at the grid's next point, and the worst of those stands
for it. At the other end, the chance of being wrong anywhere between two points is at most that at
the first, plus the mean number of times that the decision goes wrong until the second.

A *beginning* is a state that a tick can lead to. Whole periods are followed among those alone.
"""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.deadline import fewest
from fewbits.exact.powers import Floats, Powers
from fewbits.exact.timers.phase_bound import MOST_PERIODS, PhaseBound
from fewbits.exact.words import SMALLEST

# With up to so many beginnings, the periods' matrix is squared, and otherwise applied one by one.
_FEW_BEGINNINGS = 256
# The most entries that are kept for all the grid's points, and that are applied one by one.
_MOST_ENTRIES, _MOST_WORK = 1 << 23, 10**10


@dataclass(frozen=True)
class LargePhaseBound(PhaseBound):
    """A `PhaseBound` that is late by at most three blocks.

    `periods` is here the sparse matrix of one period, with a column for each beginning.
    `relapses` has each state's chance of going wrong on an ordinary clock. `mean_periods` is the
    reaction in periods; the more there are, the fewer blocks serve.
    """

    clocks: Any
    tick: Any
    periods: Any
    _: KW_ONLY
    relapses: Floats
    mean_periods: float
    is_exact = False

    def rough_deadline(self, allowed: float) -> float:
        """Count the clocks of the periods that are enough from any beginning, and of one more."""
        periods = fewest(self._after, allowed, 1, MOST_PERIODS)
        return math.inf if periods is None else (periods + 1) * self.timer

    def _across(self, to_go: range, periods: int, total: int) -> float:
        """Bound the chance over each k in `to_go`, with so many whole `periods`, and k + j =
        `total`.

        k counts the ordinary clocks before the first tick, and j those after the whole periods.
        Each point of the grid stands for the k's up to the next, and takes the worst of the blocks
        that their j's fall in. A `sampled` point stands for itself, and its j is rounded up, which
        can only lower the worst chance.
        """
        grid, ends, worst = self._grid, self._after(periods), 0.0
        for point, following, to_tick in zip(
            grid, [*grid[1:], self.timer], self._to_tick, strict=True
        ):
            least = max(point, to_go.start)
            most = min(point if self.sampled else following - 1, to_go.stop - 1)
            if least <= most:
                first, last = np.digitize([total - most, total - least], grid) - 1
                if self.sampled:
                    first = last = np.searchsorted(grid, total - point)
                worst = max(worst, (to_tick @ ends[:, first : last + 1].max(axis=1)).max(initial=0))
        return worst

    def _after(self, periods: int) -> Floats:
        """Return from each beginning the chance of being wrong in each block, so many `periods` on.

        It goes on from the latest result that is known. Where that is too far to follow, it gives
        the trivial bound.
        """
        known = max(each for each in self._known if each <= periods)
        chances, matrix = self._known[known], self.periods[self._beginnings]
        if len(chances) <= _FEW_BEGINNINGS:
            return Powers(matrix.toarray()).after(periods, chances.T).T
        if periods * matrix.nnz * len(self._grid) > _MOST_WORK:
            return np.full_like(chances, not self.sampled)
        for _ in range(periods - known):
            chances = matrix @ chances + SMALLEST  # subnormal floats are many times slower
        self._known[periods] = chances
        return chances

    @cached_property
    def _known(self) -> dict[int, Floats]:
        """The results of `_after` by their periods, beginning with that for none."""
        chances = self.clocks.expected(self._grid, self.wrong)[:, self._beginnings]
        if not self.sampled:
            so_far = self.clocks.expected(self._grid, 0 * self.wrong, self.relapses)
            chances[:-1] += np.diff(so_far[:, self._beginnings], axis=0)
        return {0: chances.T.clip(0, 1)}

    @cached_property
    def _to_tick(self) -> list[Any]:
        """For each point, the chance of each beginning after the next tick, from the states met."""
        carried = self.clocks.carried(self._grid, self.tick[:, self._beginnings])
        return [each[self._is_met(k, k)] for k, each in zip(self._grid, carried, strict=True)]

    @cached_property
    def _beginnings(self) -> NDArray[np.int32]:
        return np.unique(self.tick.indices)

    @cached_property
    def _grid(self) -> list[int]:
        """The ordinary clocks from a period's start to each point, or from there to its tick."""
        return sorted({(self.timer - 1) * n // self._blocks for n in range(self._blocks + 1)})

    @cached_property
    def _blocks(self) -> int:
        """The blocks in a period: about a thousand in the whole reaction, as memory allows."""
        wanted = min(1024 / max(self.mean_periods, 1), 256) * self.fineness
        return max(int(min(wanted, _MOST_ENTRIES * min(self.fineness, 4) / self.periods.nnz)), 1)
