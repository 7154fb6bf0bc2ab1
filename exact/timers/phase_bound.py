"""Bounds the chance of being wrong some clocks after a change, from every phase of a free timer.

A *tick* is a period's last clock, and any other is *ordinary*. A vector of `chances` has the chance
of being wrong at the end, from each state. So matrices are applied to it backwards in time.
`Powers.envelope(d, v)` bounds such a vector over any number of steps below 2^d, and
`Powers.expected(steps, v)` gives a row for each number of steps.

`Powers.after(n, v)` is that vector n steps earlier, and `Powers.square(b)` the matrix of 2^b steps.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.deadline import Deadline
from fewbits.exact.powers import Floats, Powers
from fewbits.exact.words import floor_nonzero, renormalized

_Clocks = int | NDArray[np.int64]
# A deadline that is so many periods away counts as never.
MOST_PERIODS = 1 << 60
# A rough deadline cuts the period into so many equal parts.
_ROUGH_STEPS = 8
# The multiples of the usual number of blocks that `is_enough` tries in turn.
_FINENESSES = (1, 8, 128)


@dataclass(frozen=True)
class PhaseBound:
    """A bound on the chance of being wrong, over all states and phases.

    From k clocks before a tick, n clocks are k ordinary ones, the tick, m whole periods and j
    clocks more. `clocks` has the powers of an ordinary clock's matrix, and `periods` those of a
    whole period's. The phases go in blocks, and an envelope covers every k and j of a block, so the
    result is an upper bound. It is late by at most two blocks, and exact for a short timer.

    `fineness` multiplies the number of blocks. If the phases are only `sampled`, one from each
    block, the result is a lower bound.

    `tick` is the matrix of a tick, `timer` the clocks in a period, and `wrong` is 1 for each state
    whose decision is wrong. A state occurs only from its `earliest` phase to its `latest`.
    """

    clocks: Powers
    tick: Floats
    periods: Powers
    timer: int
    wrong: Floats
    earliest: NDArray[np.int64]
    latest: NDArray[np.int64]
    fineness: int = 1
    sampled: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether the timer is so short that each block is one phase."""
        return self.timer < 2 * self._blocks

    def wrong_at(self, clocks: int) -> float:
        """Bound the chance from the worst state and phase. The true chance never rises with
        `clocks`.

        It takes the worst of three kinds of start: those that see no tick in that time, those near
        enough to a tick for the most whole periods to follow it, and those that see one period
        fewer.
        """
        in_time = self.earliest + clocks < self.timer
        worst = 0.0
        if in_time.any():
            worst = self.clocks.expected([clocks], self.wrong)[0, in_time].max()
        periods, rest = divmod(clocks - 1, self.timer)
        if periods >= 0:
            worst = max(worst, self._across(range(rest + 1), periods, rest))
        if periods >= 1 and (later := range(rest + 1, self.timer)):
            worst = max(worst, self._across(later, periods - 1, rest + self.timer))
        return float(worst)

    def is_enough(self, clocks: int, allowed: float) -> bool | None:
        """Tell whether the chance is down to `allowed` by then, or None if no blocks can tell.

        With ever finer blocks, it stops once the lower bound is too high or the upper one low
        enough.
        """
        for fineness in _FINENESSES:
            finer = replace(self, fineness=fineness)
            if replace(finer, sampled=True).wrong_at(clocks) > allowed:
                return False
            if finer.wrong_at(clocks) <= allowed:
                return True
        return None

    def deadline(self, allowed: float) -> Deadline | None:
        """Find the fewest clocks, to a fraction of a block, that are shown to be enough.

        It brackets them from the rough deadline, in growing steps, and then bisects.
        """
        rough = self.rough_deadline(allowed)
        if rough == math.inf:
            return None
        # The first step is a sixteenth of the estimate or of a period, and each is four times the
        # last.
        low = high = int(rough)
        step = max(min(low, self.timer) // 16, 1)
        while self.wrong_at(high) > allowed:
            if step > 64 * (rough + self.timer):  # at some phase, the error itself is too high
                return None
            low, high, step = high, high + step, 4 * step
        while low >= 0 and self.wrong_at(low) <= allowed:
            high, low, step = low, max(low - step, -1), 4 * step
        # Bisect to one clock if the bound is exact, and else to about an eighth of a block.
        while high - low > 1 + (not self.is_exact) * min(high, self.timer) // (8 * self._blocks):
            middle = (low + high) // 2
            low, high = (middle, high) if self.wrong_at(middle) > allowed else (low, middle)
        return Deadline(high, self.is_exact)

    def rough_deadline(self, allowed: float) -> float:
        """Estimate the deadline from a few phases, interpolating between a few more.

        It finds the last period in which the chance is too high from a period's start, and takes
        the chance at evenly spaced phases of three periods around there. The deadline is where that
        curve crosses `allowed`. It does the same for starts at every second phase, and takes the
        latest.
        """
        phases = np.unique(np.linspace(0, self.timer - 1, _ROUGH_STEPS + 1).astype(int))
        within = self.clocks.expected(phases, self.wrong)
        periods = self._last_late_period(within, allowed)
        if periods == MOST_PERIODS:
            return math.inf
        # The period before the last late one, that one and the next, at each of the phases.
        first = max(periods - 1, 0)
        late = self.periods.after(first, within)
        curve = np.concatenate([self.periods.after(n, late) for n in range(3)])
        times = np.add.outer(self.timer * (first + np.arange(3.0)), phases).ravel()
        deadline = _crossing(times, curve[:, self.earliest == 0].max(axis=1), allowed)
        at_tick = floor_nonzero(curve @ self.tick.T)
        for to_go in phases[: -1 : _ROUGH_STEPS // 4].tolist():
            chances = self.clocks.after(to_go, at_tick)[:, self._is_met(to_go, to_go)].max(axis=1)
            if chances.max() > allowed:
                deadline = max(deadline, to_go + 1 + _crossing(times, chances, allowed))
        return deadline

    def _last_late_period(self, within: Floats, allowed: float) -> int:
        """Find the last period from a period's start in which the chance is above `allowed`.

        `within` has the chances at some phases of the first period.
        """

        def is_late(chances: Floats) -> bool:
            return bool(chances[:, self.earliest == 0].max() > allowed)

        # Double the number of periods until it is enough, and then search it bit by bit.
        bits = periods = 0
        while is_late(within @ self.periods.square(bits).T):
            bits += 1
            if 1 << bits == MOST_PERIODS:
                return MOST_PERIODS
        for bit in reversed(range(bits)):
            if is_late(later := within @ self.periods.square(bit).T):
                periods += 1 << bit
                within = later
        return periods

    def _across(self, to_go: range, periods: int, total: int) -> float:
        """Bound the chance over each k in `to_go`, with so many whole `periods`, and k + j =
        `total`.

        k counts the ordinary clocks before the first tick, and j those after the whole periods.
        Each block of k's gets a row, which is worked out backwards in time: through the block's
        least j, the periods, the tick, and the block's least k. An envelope at each end covers the
        rest of the block.
        """
        doublings = max((len(to_go) // self._blocks).bit_length() - 1, 0)
        block = 1 << doublings
        # The least k of each block. The last block overlaps the one before, so that it stays in
        # range.
        firsts = np.minimum(np.arange(to_go.start, to_go.stop, block), to_go.stop - block)
        if self.sampled:
            firsts, doublings, block = np.r_[firsts, to_go.stop - 1], 0, 1
        chances = self.clocks.envelope(doublings, self.wrong)
        chances = self.clocks.expected(total - (firsts + block - 1), chances)
        whole_periods = self.periods.after(periods, np.eye(len(self.tick))).T
        chances = chances @ renormalized(self.tick @ whole_periods).T
        chances = self.clocks.expected(firsts, self.clocks.envelope(doublings, chances))
        fewest = firsts[:, np.newaxis]
        return float((chances * self._is_met(fewest, fewest + block - 1)).max())

    def _is_met(self, fewest: _Clocks, most: _Clocks) -> NDArray[np.bool_]:
        """Tell for each state whether it is met with from `fewest` to `most` ordinary clocks to
        go.

        A state at phase p has `timer` − 1 − p ordinary clocks to go, so this asks if two ranges
        overlap.
        """
        last = self.timer - 1
        return (last - self.earliest >= fewest) & (last - self.latest <= most)

    @cached_property
    def _blocks(self) -> int:
        """The number of blocks of phases, which is lower for a large machine, whose products are
        slow.

        Blocks times matrix entries are kept near 2^21, with from 64 to 256 blocks before
        `fineness`.
        """
        return min(max((1 << 21) // len(self.wrong) ** 2, 64), 256) * self.fineness


def _crossing(times: Floats, chances: Floats, allowed: float) -> float:
    """Return when `chances` fall to `allowed` for good, as if exponentially between `times`."""
    late = np.flatnonzero(chances > allowed)
    if not len(late):
        return 0
    # The two points are in reverse, since `interp` needs rising values. The floor avoids log(0).
    # If the last point is late, it stands for both.
    around = np.minimum(late[-1] + [1, 0], len(times) - 1)
    logs = np.log(np.maximum(chances[around], allowed * 1e-9))
    return float(np.interp(math.log(allowed), logs, times[around]))
