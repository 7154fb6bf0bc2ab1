"""Analyzes a machine whose long counter the samples restart, as a debouncer's or a watchdog's.

From the start of one period to that of the next it is a small chain like any other: the embedded
chain of a semi-Markov process. What happens within a period comes by repeated squaring, in
logarithms, since outlasting one can be all but impossible.

Arrays of floats hold natural logarithms here, so `product` multiplies matrices and `logaddexp`
adds. A *tick* is a period's last clock, and any other is *ordinary*. Rewards have two rows: what
each state earns on an ordinary clock, and on a tick. A *group* is the states whose periods have one
length.

`chain.matrix(moves, taken)` has the plain chances of going from state to state by the moves that
are `taken`. `_crossings(labels)` gives rewards, as plain chances, for a change of the state's
label, and `_relapses` for the start of a wrong episode. `allowed` is the chance of being wrong that
a deadline leaves.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.deadline import Deadline, log_samples
from fewbits.exact.elimination import Eliminated, Wides, eliminate
from fewbits.exact.markov import MarkovChain
from fewbits.exact.powers import Floats
from fewbits.exact.solving import expected_rewards, stationary_distribution
from fewbits.exact.timers.logs import Doubling, as_log10, as_wides, logs, of_wides, product
from fewbits.exact.timers.restart_blocks import RestartChain
from fewbits.exact.timers.restart_bound import RestartBound
from fewbits.exact.timers.timer_chain import PhasedWaits, TimerChain

MAX_RESTARTED_STATES = 256
"""Of one period's length."""


class _Group(Doubling):
    """The `states` whose period is `length` clocks, while the chain stays `inside`.

    A period is `cut` short on an ordinary clock, or `ends` on its last. From its start, `until`
    is the chance of each state on that last clock, and `before` the time in each until then.
    """

    def __init__(
        self, chain: "RestartedTimerChain", length: int, inside: NDArray[np.bool_]
    ) -> None:
        """Split an ordinary clock's moves by whether they cut the period short.

        A move cuts it by restarting the count or by leaving `inside`. The powers of the other
        moves' matrix, and their sum, carry the period to its last clock.
        """
        self.length = length
        self.states = states = np.flatnonzero(chain.lengths == length)
        goes_on = ~chain.restarts & inside[chain.moves]
        onward = chain.matrix(chain.moves, goes_on)[states][:, states]
        cut = chain.matrix(chain.moves, ~goes_on)[states]
        self.cut = logs(cut)
        self.ends = logs(chain.matrix(chain.tick_moves)[states])
        super().__init__(logs(onward), logs(cut.sum(axis=1)), length - 1)

    def gathered(self, on_clock: Floats, on_tick: Floats) -> Floats:
        """Return the mean sum over one period, of rewards for an ordinary clock and a tick."""
        return np.logaddexp(product(self.before, on_clock), product(self.until, on_tick))


class _Periods:
    """The chain of the states in which periods begin, until it has left those `inside`."""

    def __init__(
        self, chain: "RestartedTimerChain", inside: NDArray[np.bool_], rewards: Floats | float = 1.0
    ) -> None:
        """Take the plain `rewards` that the states inside earn. The default counts clocks."""
        self.inside = inside
        self.rewards = logs(np.multiply(rewards, [inside, inside]))
        self.groups = [_Group(chain, n, inside) for n in np.unique(chain.lengths).tolist()]

    @cached_property
    def eliminated(self) -> Eliminated:
        """The embedded chain, with the states inside eliminated.

        Its matrix has the chance that a period which begins in one state is followed by one in
        another, by a cut or by a tick. `eliminate` takes it as a table in which every state moves
        to every state.
        """
        matrix = np.empty((len(self.inside),) * 2)
        for each in self.groups:
            matrix[each.states] = each.gathered(each.cut, each.ends)
        everywhere = np.indices(matrix.shape, np.int32)[1]
        return eliminate(everywhere, as_wides(matrix), self.inside)

    def each(self, rewards: Floats) -> Floats:
        """Return from each state the mean sum over one period, of `rewards` for a clock and a
        tick."""
        sums = np.empty(len(self.inside))
        for each in self.groups:
            sums[each.states] = each.gathered(*rewards[:, each.states])
        return sums

    def fresh(self) -> Wides:
        """Return the mean sum of the rewards from the start of a period until the chain leaves."""
        return expected_rewards(self.eliminated, as_wides(self.each(self.rewards)))

    def closing(self) -> Iterator[tuple[_Group, Floats, Floats]]:
        """Yield for each group what a clock and a tick add to that sum, by ending a period.

        Each is the clock's own reward, plus the sum from wherever the next period begins. An entry
        is the group, the values for an ordinary clock, and those for a tick.
        """
        fresh = of_wides(self.fresh())
        for each in self.groups:
            onward = product(each.cut, fresh), product(each.ends, fresh)
            on_clock, on_tick = np.logaddexp(self.rewards[:, each.states], onward)
            yield each, on_clock, on_tick


@dataclass(frozen=True, eq=False, kw_only=True)
class RestartedTimerChain(TimerChain):
    """The chain of a machine whose periods are so many `lengths`, unless a move `restarts` one."""

    lengths: NDArray[np.int64]
    restarts: NDArray[np.bool_]

    @property
    def period(self) -> int:
        """One, since restarts leave the chain no rhythm."""
        return 1

    def exit_times(self, inside: NDArray[np.bool_], rewards: Floats | float = 1.0) -> Wides:
        """Return the mean clocks or `rewards` until it leaves `inside`, from a period's start."""
        return _Periods(self, inside, rewards).fresh()

    @cached_property
    def log_reaction_clocks(self) -> float:
        """The mean reaction in clocks, from the worst state at its worst phase.

        The reaction is the time to leave the wrong states. `_log_longest` searches the phases of
        those for the longest, and gives its base-10 logarithm.
        """
        return self._log_longest(self._waits_by_phase(self.wrong), self.wrong)

    def _waits_by_phase(self, inside: NDArray[np.bool_]) -> Iterator[PhasedWaits]:
        """Yield for each group the mean times to leave `inside`, by the clocks to go.

        With it come the group's period and its states.
        """
        for group, on_clock, on_tick in _Periods(self, inside).closing():
            yield partial(group.expected, on_clock, on_tick), group.length, group.states

    def log_toggles_after(self, earlier: MarkovChain) -> float:
        """Return the mean output changes after `earlier`'s long run, over every phase.

        Changes are counted until the chain reaches the most likely state of a closed set;
        `_unsettled` marks all other states. Both chains have the same groups, and each pair adds
        its part.
        """
        assert isinstance(earlier, RestartedTimerChain)
        closing = _Periods(self, self._unsettled, self._crossings(self.decisions)).closing()
        pairs = zip(earlier._periods.groups, closing, strict=True)
        parts = [self._toggles_within(earlier, old, *new) for old, new in pairs]
        return _log_total(np.concatenate(parts))

    def wrong_at(self, clocks: NDArray[np.int64]) -> Floats:
        """Bound the chance of being wrong from the worst state, after each of the rising
        `clocks`."""
        return self._bound.wrong_at(clocks)

    def log_rough_deadline(self, confidence: float) -> float:
        """Estimate the deadline, which for a steady input is the exact one.

        The steady deadline exists only if the input will most likely not change before the machine
        settles. Otherwise `RestartBound` gives the estimate.
        """
        if self.never_settles(confidence):
            return math.inf
        if steady := self._steady_deadline(1 - confidence):
            return self._log_samples(log_samples(steady))
        return self._log_samples(self._bound.log_rough_deadline(1 - confidence))

    def _find_deadline(self, allowed: float) -> Deadline | None:
        """Find the deadline in clocks or an upper bound on it, unless it is too far to follow."""
        return self._bound.deadline(allowed)

    def _refined(self, allowed: float, clocks: int) -> Deadline | None:
        """Give None, since there is no finer search than `_find_deadline` has made."""
        return None

    def _is_late(self, allowed: float, clocks: int) -> bool:
        """Tell whether `clocks` are surely too few, by a lower bound on being wrong."""
        return self._bound.is_late(clocks, allowed)

    @cached_property
    def _bound(self) -> RestartBound:
        """The search for deadlines, which takes the chain's matrices as plain chances."""
        chain = RestartChain(
            clock=self.matrix(self.moves),
            onward=self.matrix(self.moves, ~self.restarts),
            tick=self.matrix(self.tick_moves),
            lengths=self.lengths,
            earliest=self.earliest,
            latest=self.latest,
            wrong=self.wrong.astype(float),
        )
        return RestartBound(chain, self.log_reaction_clocks)

    @cached_property
    def _periods(self) -> _Periods:
        return _Periods(self, self._everywhere)

    @cached_property
    def _beginnings(self) -> tuple[Floats, NDArray[np.int32]]:
        """The long-run rate at which periods begin in each state, and the name of its closed
        set.

        The embedded chain's stationary distribution counts periods. Dividing it by their mean
        duration, within each closed set, gives a rate for each clock.
        """
        periods = self._periods
        shares, sets = stationary_distribution(periods.eliminated, self._at_reset)
        rates = of_wides(shares)
        durations = periods.each(periods.rewards)
        for name in np.unique(sets):
            members = sets == name
            if (share := np.logaddexp.reduce(rates[members])) > -np.inf:
                rates[members] += share - np.logaddexp.reduce((rates + durations)[members])
        return rates, sets

    @cached_property
    def _long_run(self) -> tuple[Wides, NDArray[np.int32]]:
        """The stationary distribution, and the name of each state's closed set.

        A state's share is the rate at which periods begin, times the mean time that each spends in
        it.
        """
        (rates, sets), shares = self._beginnings, np.empty(len(self.moves))
        for each in self._periods.groups:
            times = np.logaddexp(each.before, each.until)
            shares[each.states] = product(times.T, rates[each.states])
        return as_wides(shares), sets

    @cached_property
    def _log_episode_rate(self) -> float:
        """The wrong episodes for each clock: the rate of periods, times those in each."""
        return _log_total(self._beginnings[0] + self._periods.each(logs(self._relapses)))

    def _toggles_within(
        self,
        earlier: "RestartedTimerChain",
        old: _Group,
        new: _Group,
        on_clock: Floats,
        on_tick: Floats,
    ) -> Floats:
        """Sum for each state of a group the toggles over the phases at which the source changes.

        That is one power of a chain with three parts: before the change, after it, and a state that
        stays for good once the toggles are counted.

        `old` and `new` are that group under the two sources. `on_clock` and `on_tick` are the
        toggles that follow from ending the period on such a clock, as `closing` gives them. Each
        state's sum is weighted with the rate at which `earlier` begins periods in it.
        """
        before = len(old.states)
        values = np.r_[np.full(before, -np.inf), on_tick, 0]
        # A state's number is the machine's state times the source's states, plus the source's. The
        # change keeps the machine's state, and draws the new source's from its long-run shares.
        same = old.states[:, np.newaxis] // len(earlier.chances) == new.states // len(self.chances)
        entering = self.source.settled[new.states % len(self.chances)] * self._unsettled[new.states]
        # The rows and columns are the old group's states, the new group's, and then the last state.
        chain = np.full(values.shape * 2, -np.inf)
        chain[:before, :-1] = np.c_[old.matrix, logs(same * entering)]
        chain[before:-1, before:] = np.c_[new.matrix, on_clock]
        chain[-1, -1] = 0
        for bit in range(new.length.bit_length()):
            if new.length >> bit & 1:
                values = product(chain, values)
            chain = product(chain, chain)
        return np.asarray(earlier._beginnings[0][old.states] + values[:before])


def _log_total(terms: Floats) -> float:
    """Add up numbers that are given as natural logarithms, and give the sum's base-10 one."""
    return float(as_log10(np.logaddexp.reduce(terms)))
