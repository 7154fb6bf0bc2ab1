"""The figures of a Markov chain that has a decision in each state.

They all come down to its stationary distribution, and to the mean time until it leaves a set of
states. Figures named `log_` are base-10 logarithms.

A *wrong episode* is an unbroken time with a wrong decision. The chain has *settled* once it has
reached the most likely state of a closed set. The distribution and the times are found by
eliminating states, or for a chain that soon forgets its start by stepping.

`source.settled` has the long-run share of each of the source's states. `weighted_sums(values,
weights)` reduces each run of as many values as there are weights, and so takes the source's state
out of a chain's. `Wides` are arrays of wide numbers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.elimination import Wides, eliminate
from fewbits.exact.paths import closed_set_names, distances_from, sparse
from fewbits.exact.powers import Floats
from fewbits.exact.solving import (
    expected_rewards,
    floats,
    largest,
    log_largest,
    stationary_distribution,
    weighted_sums,
    wides,
)
from fewbits.exact.stepping import worst_chances
from fewbits.exact.wide import log10
from fewbits.spec.numbers import LOG_RANGE
from fewbits.spec.sources import Source

Clocks = TypeVar("Clocks", int, float)

_LOG_TWO = math.log10(2)
# Stepping is tried before elimination above so many states, if all lie within so many steps.
_LEAST_FORGETFUL, _LONGEST_MEMORY = 1 << 12, 160


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """A Markov chain with a decision in each state, of which `truth` is the right one.

    State s goes to `moves[s, column]` with the probability in that column of `chances`. A state
    pairs one of the machine's with one of the source's, which is its lowest digit and picks the row
    of `chances`. The chain starts in the states from `start` on, as often as the source is in each.
    Figures from reset are the worst of that and the `other_starts`.

    Each step is a clock that brings `word` samples, `delay` clocks late. Figures are in samples.
    """

    moves: NDArray[np.int32]
    chances: NDArray[np.float64]
    decisions: NDArray[np.uint8]
    start: int
    truth: int
    source: Source
    word: int = 1
    delay: int = 0
    other_starts: tuple[int, ...] = ()

    @cached_property
    def wrong(self) -> NDArray[np.bool_]:
        """For each state, whether its decision is wrong."""
        return np.not_equal(self.decisions, self.truth)

    @property
    def stationary(self) -> Wides:
        """The stationary distribution: the long-run share of time in each state."""
        return self._long_run[0]

    def log_share(self, states: NDArray[Any]) -> float:
        """Return the long-run share of time in some `states`, given as a mask or as weights."""
        return log10(weighted_sums(self.stationary, states.astype(float))[0])

    @cached_property
    def log_error(self) -> float:
        """The long-run share of wrong decisions."""
        return self.log_share(self.wrong)

    @cached_property
    def log_reaction(self) -> float:
        """The mean number of samples until the decision is first right, from the worst state."""
        return self._log_samples(self.log_reaction_clocks)

    @property
    def has_trap(self) -> bool:
        """Whether some state can fail ever to reach the right decision."""
        return self.log_reaction == math.inf

    @cached_property
    def reaction_variation(self) -> float:
        """The variance of the reaction time, divided by its squared mean.

        It is taken from the state with the longest mean. With the means of T and of T(T + 1)/2,
        that of T² is twice the second less the first.
        """
        waits, triangles = islice(self.exit_time_moments(self.wrong), 2)
        worst = largest(waits)
        log_mean = log10(waits[worst])
        return 2 * 10 ** (log10(triangles[worst]) - 2 * log_mean) - 10**-log_mean - 1

    @cached_property
    def log_wrong_every(self) -> float:
        """The mean number of samples from the start of one wrong episode to that of the next.

        If the chain `latches` there is no next, and this is the mean time from reset to the first.
        """
        # A chain that never goes wrong from `start` may still be trapped from another start.
        has_no_episodes = self._log_episode_rate == -np.inf and not self.wrong[self.start]
        may_latch = self.other_starts and has_no_episodes and self.has_trap
        if self.latches or may_latch:
            return self._log_time_from_reset(~self.wrong)
        return math.log10(self.word) - self._log_episode_rate

    @property
    def log_least_wrong_every(self) -> float:
        """A lower bound on `log_wrong_every` from the error alone: an episode lasts a clock or
        more."""
        return self.log_wrong_every if self.latches else math.log10(self.word) - self.log_error

    @cached_property
    def log_holds(self) -> float:
        """The least mean number of samples until the right decision is left.

        It is taken from each state that any input can enter from a wrong decision, with the source
        in its worst state, and from each start that is right.
        """
        log_entered = self._log_least_stay() + math.log10(self.word)
        others = tuple(each for each in self.other_starts if not self.wrong[each])
        starts = others if self.wrong[self.start] else [self.start]
        if not starts:
            return log_entered
        begun = replace(self, start=starts[0], other_starts=others)
        return min(log_entered, begun._log_time_from_reset(~self.wrong))

    def _log_least_stay(self) -> float:
        """Return the least mean clocks until it is wrong again, from a state just entered."""
        stays = self.exit_times(~self.wrong)
        entered = self._with_any_source(self.moves[self.wrong]) & ~self.wrong
        return min(map(log10, stays[entered]), default=math.inf)

    def _with_any_source(self, states: ArrayLike) -> NDArray[np.bool_]:
        """Mark the `states`, and those that differ from them only in the source's state."""
        memory = len(self.chances)
        return np.isin(np.arange(len(self.moves)) // memory, np.floor_divide(states, memory))

    @cached_property
    def log_first_change(self) -> float:
        """The mean number of samples from reset until the decision first changes."""
        return self._log_time_from_reset(self.decisions == self.decisions[self.start])

    @cached_property
    def log_first_right(self) -> float:
        """The mean number of samples from reset until the decision is first right."""
        return self._log_time_from_reset(self.wrong)

    @cached_property
    def log_false_start(self) -> float | None:
        """The chance of a wrong episode on the way from reset to the most likely state.

        It is None if the chain resets to a wrong decision, or if that episode is an ordinary one.
        """
        if self.wrong[self.start] or self.latches or self.settles_by_an_episode:
            return None
        return self._log_early_episode

    @property
    def settles_by_an_episode(self) -> bool:
        """Whether it settles only through a first wrong episode, which is no sooner than later
        ones.

        That is so of a machine that remembers having raised an alarm.
        """
        # The first episode must be likelier than not, and its mean wait over half that of later
        # ones.
        is_likely = not self.wrong[self.start] and self._log_early_episode > -_LOG_TWO
        return (
            is_likely
            and self.log_first_change > self.log_wrong_every - _LOG_TWO
            and not self.latches
        )

    @cached_property
    def _log_early_episode(self) -> float:
        """The chance of going wrong before the chain has settled, from the worst start.

        It counts the changes between right and wrong until the chain is wrong or has settled, which
        are one at most.
        """
        on_its_way = self._unsettled & ~self.wrong
        return max(self._logs_at_reset(self.changes(on_its_way, self.wrong)))

    @cached_property
    def other_closed_sets(self) -> list[Self]:
        """The same chain, begun in each closed set that has wrong states, if there are several.

        Reset may lead to one of them only, but another source can lead to any.

        A chain with a trap gives none, since its infinite reaction shows the fault already.
        """
        if len(self.closed_sets) == 1 or self.has_trap:
            return []
        # A mean time above 1e150 clocks counts as never.
        goes_wrong = floats(self.exit_times(~self.wrong)) <= 1e150
        firsts = (int(states[0]) for states in self.closed_sets if goes_wrong[states[0]])
        # A start is the machine's state with the source's first, so the lowest digit is cleared.
        return [self._begun_at(state - state % len(self.chances)) for state in firsts]

    def is_exact(self, log_figure: float) -> bool:
        """Tell whether a figure is within the range that the analysis can resolve.

        With single samples every figure is. The chances of a word have a floor against underflow,
        so a finite figure beyond 10^±`LOG_RANGE` is then only a bound.
        """
        return self.word == 1 or not LOG_RANGE <= abs(log_figure) < math.inf

    @property
    def latches(self) -> bool:
        """Whether it can end up wrong for good, and has no wrong episodes that come and go."""
        return self._log_episode_rate == -np.inf < self.log_error

    @cached_property
    def _log_episode_rate(self) -> float:
        """The long-run number of wrong episodes that begin on each clock."""
        return self.log_share(self._relapses)

    def exit_time_moments(
        self, inside: NDArray[np.bool_], rewards: Floats | float = 1.0
    ) -> Iterator[Wides]:
        """Yield the rising factorial moments of the time T until the chain leaves `inside`.

        The kth is the mean of C(T + k − 1, k) from each state: first T, then T(T + 1)/2, and so on.

        Each is the mean sum, until the chain leaves, of the one before it as a reward. The first
        is that of `rewards`. Once stepping fails to find one, the rest come by elimination.
        """
        moment = wides(rewards * inside)
        while self._may_forget:
            from fewbits.exact.forgetting import stepped_rewards  # scipy is slow to import

            sums = stepped_rewards(sparse(self.moves, self._chances), inside, floats(moment))
            if sums is None or sums.max() >= 1e150:
                break
            yield (moment := wides(sums))
        chain = eliminate(self.moves, self.chances, inside)
        while True:
            yield (moment := expected_rewards(chain, moment))

    def exit_times(self, inside: NDArray[np.bool_], rewards: Floats | float = 1.0) -> Wides:
        """Return from each state the mean number of clocks until the chain leaves `inside`.

        With `rewards`, each clock counts for as much as its state's entry.
        """
        return next(self.exit_time_moments(inside, rewards))

    def changes(self, inside: NDArray[np.bool_], labels: NDArray[Any]) -> Wides:
        """Return from each state the mean number of changes of label until it leaves `inside`."""
        return self.exit_times(inside, self._crossings(labels))

    def samples(self, clocks: Clocks) -> Clocks:
        """Count the samples until what the chain does in so many `clocks` shows at the output."""
        return (clocks + self.delay) * self.word

    def log_toggles_after(self, earlier: "MarkovChain") -> float:
        """Return the mean number of output changes when the source changes from `earlier`'s.

        They are counted from `earlier`'s long run until this chain reaches its most likely state.
        """
        # Both factors are by the machine's state alone: the old source's state is summed out, and
        # the new one's is averaged by its long-run shares.
        before = weighted_sums(earlier.stationary, np.ones(len(earlier.chances)))
        after = weighted_sums(self._toggles, self.source.settled)
        return log10(weighted_sums(after, before)[0])

    @cached_property
    def closed_sets(self) -> list[NDArray[np.intp]]:
        """The states of each closed set: one that the chain can enter, and never leaves.

        `_long_run` names each state's set, with −1 for a transient state. The states are sorted by
        that name, and split where it changes.
        """
        names = self._long_run[1]
        members = np.flatnonzero(names >= 0)
        members = members[np.argsort(names[members], kind="stable")]
        return np.split(members, np.flatnonzero(np.diff(names[members])) + 1)

    def likeliest_state(self, states: NDArray[np.intp] | None = None) -> int:
        """Return the most likely of `states` or of all, and one that is right if any is."""
        states = np.arange(len(self.moves)) if states is None else states
        right = states[~self.wrong[states]]
        choices = right if len(right) else states
        return int(choices[largest(self.stationary[choices])])

    @property
    def period(self) -> int:
        """The longest period of a closed set, which is 1 for an aperiodic chain.

        A set's period is the greatest common divisor of the lengths of its loops.
        """
        moves = self._possible_moves
        # Each loop is as long as its moves, together, fall short of the shortest paths.
        distances = distances_from(moves, [states[0] for states in self.closed_sets])
        shortfalls = distances[:, np.newaxis] + 1 - distances[moves]
        return max(int(np.gcd.reduce(shortfalls[states], axis=None)) for states in self.closed_sets)

    def wrong_after(self, steps: int, enough: float = -1) -> NDArray[np.float64]:
        """Return the chance of being wrong from the worst state, after each of 0 to `steps` clocks.

        That chance never rises, and the array ends early once it is down to `enough`.
        """
        return worst_chances(self.moves, self.chances, self.wrong.astype(float), steps, enough)

    @cached_property
    def log_reaction_clocks(self) -> float:
        """The mean reaction from the worst state in clocks, without the pipeline's delay."""
        return log_largest(self.exit_times(self.wrong))

    def _begun_at(self, start: int) -> Self:
        return replace(self, start=start, other_starts=())

    def _log_samples(self, log_clocks: float) -> float:
        """Convert log clocks to log samples. Beyond 10^20 the delay is too small to count."""
        if self.delay and log_clocks < 20:
            return math.log10(self.samples(10**log_clocks))
        return log_clocks + math.log10(self.word)

    def _log_time_from_reset(self, inside: NDArray[np.bool_]) -> float:
        """Return the mean time from the worst start until the chain leaves `inside`.

        The worst start leaves a wrong decision the latest, and a right one the soonest.
        """
        worst = max if self.wrong[inside].any() else min
        return self._log_samples(worst(self._log_waits_at_reset(inside)))

    def _log_waits_at_reset(self, inside: NDArray[np.bool_]) -> list[float]:
        return self._logs_at_reset(self.exit_times(inside))

    def _logs_at_reset(self, values: Wides) -> list[float]:
        """Give the mean of `values` at each start."""
        starts = np.array([self.start, *self.other_starts]) // len(self.chances)
        return list(map(log10, weighted_sums(values, self.source.settled)[starts]))

    def _crossings(self, labels: NDArray[Any]) -> Floats:
        """Return for each state the chance that the next one has another label.

        With a timer there are two rows, one for each of `_tables`.
        """
        return np.asarray(np.vecdot(labels[self._tables] != labels[:, np.newaxis], self._chances))

    @property
    def _relapses(self) -> Floats:
        """For each state, the chance that a wrong episode begins with the next step."""
        return self._crossings(self.wrong) * ~self.wrong

    @property
    def _tables(self) -> NDArray[np.int32]:
        """The table of moves. A chain with a timer has two, along a first axis."""
        return self.moves

    @property
    def _at_reset(self) -> Floats:
        """The chance of each state at the `start`."""
        odds = np.zeros(len(self.moves))
        odds[self.start :][: len(self.chances)] = self.source.settled
        return odds

    @property
    def _chances(self) -> NDArray[np.float64]:
        """The chance of each column of moves, with a row for every state."""
        return np.tile(self.chances, (len(self.moves) // len(self.chances), 1))

    @property
    def _possible_moves(self) -> NDArray[np.int32]:
        """The moves, with each that never happens replaced by its state's likeliest."""
        chances = self._chances
        likeliest = np.take_along_axis(self.moves, chances.argmax(axis=1, keepdims=True), axis=1)
        return np.where(chances > 0, self.moves, likeliest)

    @cached_property
    def _may_forget(self) -> bool:
        """Whether it is random and large, with every state near the start, as in a shift
        register."""
        is_large = len(self.moves) > _LEAST_FORGETFUL and self.chances.max() < 1
        return is_large and distances_from(self.moves, [self.start]).max() < _LONGEST_MEMORY

    @cached_property
    def _everywhere(self) -> NDArray[np.bool_]:
        return np.ones(len(self.moves), bool)

    @cached_property
    def _long_run(self) -> tuple[Wides, NDArray[np.int32]]:
        """The stationary distribution, and the name of each state's closed set."""
        if self._may_forget:
            from fewbits.exact.forgetting import stepped_shares  # scipy is slow to import

            names = closed_set_names(self._possible_moves)
            # Several closed sets never settle here, since only one of them is begun in.
            shares = stepped_shares(sparse(self.moves, self._chances), names >= 0)
            if shares is not None:
                return wides(shares), names
        chain = eliminate(self.moves, self.chances, self._everywhere)
        return stationary_distribution(chain, self._at_reset)

    @cached_property
    def _unsettled(self) -> NDArray[np.bool_]:
        """For each state, whether it is not the most likely one of a closed set."""
        away = self._everywhere.copy()
        away[[self.likeliest_state(states) for states in self.closed_sets]] = False
        return away

    @cached_property
    def _toggles(self) -> Wides:
        """From each state, the mean number of output changes until the chain has settled."""
        return self.changes(self._unsettled, self.decisions)
