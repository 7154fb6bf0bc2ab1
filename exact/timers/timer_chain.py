"""What the analyses of a free timer and of one that samples restart have in common.

A *tick* is a period's last clock, and any other is *ordinary*. The lowest digit of a state's number
is the source's state, which picks the row of `chances`.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.chain import Chain
from fewbits.exact.paths import staying
from fewbits.exact.powers import Floats
from fewbits.exact.timers.logs import as_log10

# The points of each finer grid, in the search for the worst phase.
_ZOOMED_PHASES = 32
# The most states times phases that are tried because some state is first or last met there.
_MOST_LIMITS = 1 << 22

PhasedWaits = tuple[Callable[[NDArray[np.int64]], Floats], int, NDArray[np.intp]]
"""A function from the ordinary clocks to go to each state's ln(wait), the period, the states."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TimerChain(Chain):
    """The chain of a machine with a timer, whose phase is not part of its state.

    `tick_moves` take the place of `moves` on the last clock of a period. Each state is met only
    from its `earliest` phase of a period to its `latest`. The `other_starts` may begin at
    `any_phase`.
    """

    tick_moves: NDArray[np.int32]
    earliest: NDArray[np.int64]
    latest: NDArray[np.int64]
    any_phase: bool = False

    def log_deadline_error(self, wanted: float) -> float:
        """Return the error itself, since a deadline beside a timer is never too far to follow."""
        return self.log_error

    def matrix(self, moves: NDArray[np.int32], taken: NDArray[np.bool_] | bool = True) -> Floats:
        """Return the chance of going from each state to each other, by the `moves` that are
        `taken`.
        """
        matrix = np.zeros((len(moves), len(moves)))
        np.add.at(matrix, (staying(moves), moves), self._chances * taken)
        return matrix

    @property
    def _tables(self) -> NDArray[np.int32]:
        """The moves of an ordinary clock and of a tick. So rewards have a row for each, too."""
        return np.array([self.moves, self.tick_moves])

    @abstractmethod
    def _waits_by_phase(self, inside: NDArray[np.bool_]) -> Iterator[PhasedWaits]:
        """Give the mean times to leave `inside`, for the states of each length of period."""

    def _log_waits_at_reset(self, inside: NDArray[np.bool_]) -> list[float]:
        """List the mean times to leave `inside` from each start, of which callers take the worst.

        If the timer runs on through a reset, the longest and the shortest time from any phase of
        the other starts are added.

        The times are base-10 logarithms of clocks. The sign −1 finds the shortest.
        """
        waits = super()._log_waits_at_reset(inside)
        if self.any_phase:
            begins = self._with_any_source(self.other_starts)
            by_phase = list(self._waits_by_phase(inside))
            waits += (sign * self._log_longest(by_phase, begins, sign) for sign in (1, -1))
        return waits

    def _log_least_stay(self) -> float:
        """Return the least mean clocks until it is wrong again, at the worst phase of an entry.

        A tick, or a move that `restarts` the period, enters a state at phase 0. Any other move
        enters it one phase later than it left the wrong state. `entries` has the moves' targets for
        each range of phases at which they arrive.
        """
        by_phase, ends = list(self._waits_by_phase(~self.wrong)), np.empty_like(self.latest)
        for _, period, states in by_phase:
            ends[states] = period - 1
        is_ordinary = (self.wrong & (self.earliest < ends))[:, np.newaxis] & ~self.wrong[self.moves]
        restarts = getattr(self, "restarts", np.False_)
        on_ticks = self.tick_moves[self.wrong & (self.latest == ends)]
        entries = {(0, 0): np.append(on_ticks, self.moves[is_ordinary & restarts])}
        arrivals = np.column_stack([self.earliest + 1, np.minimum(self.latest + 1, ends)])
        for phases in set(map(tuple, arrivals[is_ordinary.any(axis=1)])):
            is_alike = (arrivals == phases).all(axis=1, keepdims=True)
            entries[phases] = self.moves[is_ordinary & ~restarts & is_alike]
        return min(
            -replace(
                self, earliest=np.full_like(ends, first), latest=np.full_like(ends, last)
            )._log_longest(by_phase, self._with_any_source(targets) & ~self.wrong, sign=-1)
            for (first, last), targets in entries.items()
        )

    def _log_longest(
        self, by_phase: Iterable[PhasedWaits], among: NDArray[np.bool_], sign: int = 1
    ) -> float:
        """Find the most of `sign` times a wait's logarithm, at any phase of the states `among`."""
        return max(self._closing_in(*each, among, sign) for each in by_phase)

    def _closing_in(
        self,
        ln_waits: Callable[[NDArray[np.int64]], Floats],
        period: int,
        states: NDArray[np.intp],
        among: NDArray[np.bool_],
        sign: int,
    ) -> float:
        """Do the same for the `states` of one `period`, whose waits are natural logarithms.

        A mean time is smooth in the phase, so a grid that closes in on its highest point finds the
        most.
        """
        last = period - 1
        # Phases are counted as the ordinary clocks to go, so a state's earliest phase is its most.
        most = last - self.earliest[states]
        least = last - self.latest[states]
        # The first grid is geometric towards both ends and even between, and has each state's
        # limits, or for a large machine some of them.
        near_an_end = np.geomspace(1, period, 2 * period.bit_length()).astype(int) - 1
        evenly = np.linspace(0, last, 4 * _ZOOMED_PHASES)
        limits = np.union1d(most, least)
        limits = limits[:: 1 + len(limits) * len(states) // _MOST_LIMITS]
        to_go = np.r_[near_an_end, last - near_an_end, evenly, limits].clip(0, last)
        longest = -np.inf
        while True:
            to_go = np.unique(to_go.astype(int))
            is_met = (least <= to_go[:, np.newaxis]) & (to_go[:, np.newaxis] <= most)
            log_waits = sign * as_log10(ln_waits(to_go))
            worst = log_waits.max(axis=1, where=is_met & among[states], initial=-np.inf)
            best = worst.argmax()
            longest = max(longest, worst[best])
            low, high = to_go.take([best - 1, best + 1], mode="clip")
            # Stop when no phase is left between, or the span is a billionth of the wait.
            if high - low <= max(2, 10 ** min(longest - 9, 18)):
                return float(longest)
            to_go = np.linspace(low, high, _ZOOMED_PHASES).round()
