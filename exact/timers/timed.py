"""Analyzes a machine beside a timer that runs freely, whatever its period T.

With A for an ordinary clock and B for a tick's, one period is A^(T−1)·B. That is a chain like any
other, and each figure adds to its answer what happens within a period.

A *tick* is a period's last clock, and any other is *ordinary*.
`Powers.expected([n], values, reward)` gives from each state the mean of `values` n clocks on, plus
the rewards on the way; going `forwards`, it carries a distribution. `_crossings(labels)` has two
rows, for an ordinary clock and a tick, of each state's chance that its label changes, and
`_relapses` likewise of its chance of going wrong.

`allowed` is the chance of being wrong that a deadline leaves. The lowest digit of a state's number
is the source's state, and `source.settled` has the long-run share of each of those.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.deadline import Deadline
from fewbits.exact.elimination import Eliminated, Wides, eliminate
from fewbits.exact.markov import MarkovChain
from fewbits.exact.paths import staying
from fewbits.exact.powers import Floats, Powers
from fewbits.exact.solving import (
    expected_rewards,
    floats,
    log_largest,
    stationary_distribution,
    wides,
)
from fewbits.exact.timers.logs import logs
from fewbits.exact.timers.phase_bound import PhaseBound
from fewbits.exact.timers.restarted import RestartedTimerChain
from fewbits.exact.timers.timer_chain import PhasedWaits, TimerChain
from fewbits.exact.wide import INFINITY, log10, widen
from fewbits.exact.words import renormalized
from fewbits.spec.numbers import LOG_RANGE

MAX_DENSE_STATES = 1024
"""The matrices here are dense, so the work grows with the cube of the states."""
MAX_TIMED_STATES = 1 << 18
"""The most states beside a free timer, with the sparse matrices of `large`."""
# The output's changes are averaged over so many phases, or as many as give so many values in all.
_PHASES, _MOST_VALUES = 256, 1 << 23
_ENDLESS = 1e160
"""A mean time that only an infinite one, held to a float's range, adds up to."""


_Later = Callable[[ArrayLike], Floats]
"""Gives some sums from each state, with each of some numbers of ordinary clocks to go."""


class Period(NamedTuple):
    """One period of a chain that stays where it is once it has left some of its states.

    `clocks` has the powers of an ordinary clock's matrix. A `whole` period is those clocks and then
    the `tick`, in the form that its `PhaseBound` takes. In the chain of whole periods, those states
    have been `eliminated`.
    """

    clocks: Powers
    tick: Floats
    whole: Any
    eliminated: Eliminated


@dataclass(frozen=True, eq=False, kw_only=True)
class FreeTimerChain(TimerChain):
    """The chain of a machine whose periods are all `timer` clocks. The first begins at `phase`."""

    timer: int
    phase: int = 0

    @cached_property
    def log_error(self) -> float:
        """The long-run share of wrong decisions, or the least that this analysis can resolve.

        Floats resolve figures down to 10^−`LOG_RANGE`, and a smaller share is given as that.

        If the share is within that range, but wrong episodes begin at a rate that is below it and
        not 0, the slower analysis in logarithms gives the share.
        """
        log_share = self.log_share(self.wrong)
        if log_share > -LOG_RANGE and -math.inf < self._log_episode_rate < -LOG_RANGE:
            # Changes both ways are too rare to resolve, and the share rests on their ratio.
            log_share = self._log_error_beyond_floats(log_share)
        return log_share if math.isinf(log_share) else max(log_share, -LOG_RANGE)

    @cached_property
    def log_wrong_every(self) -> float:
        """The mean time between wrong episodes, or the most that this analysis can resolve."""
        log_wrong_every = super().log_wrong_every
        return log_wrong_every if math.isinf(log_wrong_every) else min(log_wrong_every, LOG_RANGE)

    def is_exact(self, log_figure: float) -> bool:
        """Tell whether a figure is within the range that this analysis can resolve."""
        return not LOG_RANGE <= abs(log_figure) < math.inf

    @property
    def period(self) -> int:
        """The timer's period."""
        return self.timer

    def exit_times(self, inside: NDArray[np.bool_], rewards: Floats | float = 1.0) -> Wides:
        """Return the mean clocks or `rewards` until it leaves `inside`, from the phase at reset.

        `later` works in floats, in which an infinite sum is only very large, so it is restored.
        """
        fresh, later = self._gathered(inside, rewards)
        if not self.phase:
            return fresh
        (values,) = later([self.timer - 1 - self.phase])
        return np.where(values > _ENDLESS, INFINITY, wides(values))

    def wrong_at(self, clocks: NDArray[np.int64]) -> Floats:
        """Bound the chance of being wrong from the worst state and phase, after each of
        `clocks`."""
        return np.array([self._bound.wrong_at(n) for n in clocks.tolist()])

    def log_rough_deadline(self, confidence: float) -> float:
        """Estimate the deadline from a few phases."""
        return math.log10(max(self.samples(self._bound.rough_deadline(1 - confidence)), 1))

    def log_toggles_after(self, earlier: MarkovChain) -> float:
        """Return the mean output changes after `earlier`'s long run, over evenly spread phases.

        At each phase, `before` is the old chain's distribution, and `after` the mean changes from
        each state until the new chain reaches its most likely one. The source's state is the lowest
        digit of a chain's. It is summed out of `before`, and averaged out of `after` by its
        long-run shares.
        """
        assert isinstance(earlier, FreeTimerChain)
        count = min(_PHASES, _MOST_VALUES // len(self.moves))
        phases = np.unique((np.arange(count) + 0.5) / count * self.timer // 1).astype(int)
        _, toggles = self._gathered(self._unsettled, self._crossings(self.decisions))
        after = toggles(self.timer - 1 - phases).reshape(-1, len(self.chances))
        before = earlier._period.clocks.expected(phases, earlier._after_ticks[0], forwards=True)
        before = before.reshape(len(after), -1).sum(axis=1)
        return log10(widen(before @ (after @ self.source.settled) / len(phases)))

    @cached_property
    def log_reaction_clocks(self) -> float:
        """The mean reaction in clocks, from the worst state at its worst phase.

        The waits from a period's start come first. If those are beyond what floats resolve, the
        analysis in logarithms takes over, and otherwise the phases are searched for the longest.
        """
        log_fresh, waits = self._waits
        if abs(log_fresh) > LOG_RANGE:
            return log_fresh if math.isinf(log_fresh) else self._log_reaction_beyond_floats()
        return self._log_longest([self._phased(waits)], self.wrong)

    @property
    def has_trap(self) -> bool:
        """Whether the wait from some period's start is endless, which needs no search of phases."""
        return self._waits[0] == math.inf

    @cached_property
    def _waits(self) -> tuple[float, _Later]:
        """The waits for the right decision: the longest from a period's start, and all later ones.

        The first is a logarithm.
        """
        fresh, later = self._gathered(self.wrong)
        return log_largest(fresh), later

    def _waits_by_phase(self, inside: NDArray[np.bool_]) -> Iterator[PhasedWaits]:
        """Yield the mean times to leave `inside`, in one entry, since all periods are alike."""
        yield self._phased(self._gathered(inside)[1])

    def _phased(self, waits: _Later) -> PhasedWaits:
        """Give the log waits as a function of the clocks to go, with the period and states."""
        return lambda to_go: logs(waits(to_go)), self.timer, np.arange(len(self.moves))

    def _find_deadline(self, allowed: float) -> Deadline | None:
        """Find the deadline in clocks, which is an upper bound unless the timer is short."""
        return self._bound.deadline(allowed)

    def _refined(self, allowed: float, clocks: int) -> Deadline | None:
        """Give `clocks` as a bound on the deadline, if finer blocks of phases show them enough."""
        return Deadline(clocks, exact=False) if self._bound.is_enough(clocks, allowed) else None

    def _is_late(self, allowed: float, clocks: int) -> bool:
        """Tell whether `clocks` are surely too few. Where the bound cannot tell, it gives None."""
        return self._bound.is_enough(clocks, allowed) is False

    def _begun_at(self, start: int) -> Self:
        """Return the same chain with `start` as its only start, at the beginning of a period."""
        return replace(super()._begun_at(start), phase=0, any_phase=False)

    def _log_error_beyond_floats(self, log_share: float) -> float:
        """Find the error anew, since the `log_share` that floats gave may rest on their floor."""
        return self._in_logarithms.log_error

    def _log_reaction_beyond_floats(self) -> float:
        """Find a reaction that is longer than floats resolve."""
        return self._in_logarithms.log_reaction_clocks

    @cached_property
    def _in_logarithms(self) -> RestartedTimerChain:
        """The same chain for the slower analysis, in which no chance is too small.

        That is the analysis of a restarted timer, given equal periods and no move that restarts
        one.
        """
        shared = {each.name: getattr(self, each.name) for each in fields(TimerChain) if each.init}
        lengths, restarts = np.full(len(self.moves), self.timer), np.zeros(self.moves.shape, bool)
        return RestartedTimerChain(**shared, lengths=lengths, restarts=restarts)

    @cached_property
    def _bound(self) -> PhaseBound:
        """The bound on the chance of being wrong, over all states and phases."""
        return PhaseBound(*self._bounded)

    @property
    def _bounded(self) -> tuple[Any, ...]:
        """The fields that every kind of `PhaseBound` begins with."""
        *matrices, _ = self._period
        return *matrices, self.timer, self.wrong.astype(float), self.earliest, self.latest

    @cached_property
    def _period(self) -> Period:
        return self._period_inside(self._everywhere)

    def _period_inside(self, inside: NDArray[np.bool_]) -> Period:
        """Make the period of the chain that stops once it has left the states `inside`.

        Outside, it waits for the tick, which takes it to one and the same state there. So few
        states begin a period if few did before.
        """
        own = staying(inside)
        stays = inside[own] & inside[self.tick_moves]
        clock = self.matrix(np.where(inside[own], self.moves, own))
        tick = self.matrix(np.where(stays, self.tick_moves, inside.argmin()))
        return self._one_period(inside, clock, tick)

    def _one_period(self, inside: NDArray[np.bool_], clock: Floats, tick: Floats) -> Period:
        """Join the matrices of an ordinary `clock` and a `tick` into a whole period.

        Only the columns of the states that a tick can lead to are not 0.
        """
        clocks, begins, whole = Powers(clock), tick.any(axis=0), np.zeros_like(clock)
        whole[:, begins] = clocks.after(self.timer - 1, tick[:, begins].T).T
        whole = renormalized(whole)
        everywhere = np.indices(whole.shape, np.int32)[1]
        return Period(clocks, tick, Powers(whole), eliminate(everywhere, whole, inside))

    @cached_property
    def _long_run(self) -> tuple[Wides, NDArray[np.int32]]:
        """The stationary distribution, and the name of each state's closed set.

        It is the mean time in each state over one period, from the distribution at a period's
        start.
        """
        shares, sets = self._after_ticks
        (visits,) = self._period.clocks.expected([self.timer], 0 * shares, shares, forwards=True)
        return wides(visits / self.timer), sets

    @cached_property
    def _after_ticks(self) -> tuple[Floats, NDArray[np.int32]]:
        """The long-run distribution at the start of a period, with each state's closed set.

        That is the stationary distribution of the chain of whole periods. `odds` is the
        distribution at reset, which weighs the closed sets. A reset within a period is first
        carried past the next tick.
        """
        clocks, tick, _, eliminated = self._period
        odds = self._at_reset
        if self.phase:
            odds = clocks.expected([self.timer - 1 - self.phase], odds, forwards=True)[0] @ tick
        shares, sets = stationary_distribution(eliminated, odds)
        return renormalized(floats(shares)[np.newaxis])[0], sets

    @cached_property
    def _log_episode_rate(self) -> float:
        """The wrong episodes that begin on each clock: those of a period, over its length."""
        on_clock, on_tick = self._relapses
        (per_period,) = self._period.clocks.expected([self.timer - 1], on_tick, on_clock)
        return log10(widen(self._after_ticks[0] @ per_period / self.timer))

    def _gathered(
        self, inside: NDArray[np.bool_], rewards: Floats | float = 1.0
    ) -> tuple[Wides, _Later]:
        """Find the mean sum of `rewards` while it stays `inside`, from a period's start and later.

        The default counts clocks. The sum over one period is the reward of one step in the chain
        of whole periods, whose solution is the total from a period's start. From any other phase,
        the rest of that period comes first.
        """
        on_clock, on_tick = np.multiply(rewards, [inside, inside])
        clocks, tick, _, eliminated = self._period_inside(inside)
        (per_period,) = clocks.expected([self.timer - 1], on_tick, on_clock)
        fresh = expected_rewards(eliminated, wides(per_period))
        before_tick = on_tick + tick @ floats(fresh)
        return fresh, lambda to_go: clocks.expected(to_go, before_tick, on_clock)
