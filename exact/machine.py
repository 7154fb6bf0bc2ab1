"""The one form of every decider: a finite Moore machine."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.paths import reached_from
from fewbits.loops import compiled
from fewbits.spec.errors import InputError

MAX_MOVES = 1 << 25


@dataclass(frozen=True, eq=False)
class Machine:
    """`moves[state, sample, event]` is the next state, and `decisions[state]` the output.

    With each sample one random event happens, with the probabilities in `chances`. The events
    split the random draw's values into consecutive ranges. A deterministic machine has one event.

    With a `period` there is a timer beside the machine, which starts at `phase`. Each event is
    then there twice: first for an ordinary clock, and then for the last clock of a period.

    With `lengths`, each state has a period of its own, of which `period` is the longest. A move
    on an ordinary clock begins a new one if `restarts[state, sample, event]`. Otherwise it leads
    to a state of the same length.

    With `letters`, each clock brings a word of bits, and the entry for its number of ones stands
    for the sample. It reaches the machine `delay` clocks later.

    `chances_under` takes the place of `chances` where they depend on which decision is right.

    A reset that does not clear everything can also leave it in any of `other_starts`. If it lets
    the timer run on, they begin at `any_phase`.
    """

    moves: NDArray[np.int32]
    decisions: NDArray[np.uint8]
    start: int
    chances: tuple[float, ...] = (1.0,)
    period: int | None = None
    letters: NDArray[np.uint16] | None = None
    delay: int = 0
    phase: int = 0
    lengths: NDArray[np.int64] | None = None
    restarts: NDArray[np.bool_] | None = None
    chances_under: tuple[tuple[float, ...], ...] = ()
    other_starts: tuple[int, ...] = ()
    any_phase: bool = False

    @property
    def starts(self) -> list[int]:
        """Every state in which it can begin."""
        return [self.start, *self.other_starts]

    @property
    def word(self) -> int:
        """The samples on each clock."""
        return 1 if self.letters is None else len(self.letters) - 1

    @property
    def states(self) -> int:
        return len(self.moves)

    @property
    def alphabet(self) -> int:
        return int(self.moves.shape[1])

    @property
    def on_clock(self) -> NDArray[np.int32]:
        """The moves on an ordinary clock."""
        return self.moves[:, :, :: 2 if self.period else 1]

    @property
    def on_tick(self) -> NDArray[np.int32]:
        return self.moves[:, :, 1::2]

    @property
    def periods(self) -> NDArray[np.int64]:
        """Each state's."""
        return np.full(self.states, self.period or 1) if self.lengths is None else self.lengths

    @property
    def restarting(self) -> NDArray[np.bool_]:
        """For each of `on_clock`, whether it begins a new period."""
        return np.zeros(self.on_clock.shape, bool) if self.restarts is None else self.restarts

    @cached_property
    def phases(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each state, the timer's first and last phase at which some input reaches it."""
        earliest, latest = self.periods.copy(), np.full(self.states, -1)
        earliest[self.starts] = latest[self.starts] = self.phase
        if self.any_phase:
            others = list(self.other_starts)
            earliest[others], latest[others] = 0, self.periods[others] - 1
        clock, tick = (x.reshape(self.states, -1).copy() for x in (self.on_clock, self.on_tick))
        restarts = self.restarting.reshape(clock.shape).copy()
        _spread(earliest, latest, clock, tick, restarts, self.periods)
        return earliest, latest

    @property
    def whole_states(self) -> int:
        """With any timer's."""
        if self.period is None:
            return self.states
        earliest, latest = self.phases
        return sum(np.maximum(latest - earliest + 1, 0).tolist())

    def unrolled(self, events: ArrayLike) -> "Machine":
        """The deterministic machine that meets `events` in turn, again and again.

        Its state is the place among them, then this one's state.
        """
        period = np.size(events)
        require_tabulable(period * self.states, self.alphabet)
        following = np.roll(np.arange(period, dtype=np.int32), -1).reshape(-1, 1, 1)
        moves = self.moves.transpose(2, 0, 1)[np.asarray(events)] + following * self.states
        decisions = np.tile(self.decisions, period)
        moves = moves.reshape(-1, self.alphabet, 1)
        return Machine(moves, decisions, self.start, letters=self.letters, delay=self.delay)

    def whole(self) -> "Machine":
        """The same machine with any timer as part of its state: the phase, then this one's."""
        if self.period is None:
            return self
        require_tabulable(self.states * self.period, self.on_clock[0].size)
        following = np.arange(1, self.period + 1, dtype=np.int32).reshape(-1, 1, 1, 1)
        onward = self.on_clock + following * np.int32(self.states) * ~self.restarting
        moves = np.where(following >= self.periods.reshape(-1, 1, 1), self.on_tick, onward)
        others = (
            phase * self.states + state
            for state in self.other_starts
            for phase in (range(self.periods[state]) if self.any_phase else [self.phase])
        )
        return replace(
            self,
            other_starts=tuple(others),
            any_phase=False,
            moves=moves.reshape(-1, *self.on_clock.shape[1:]),
            decisions=np.tile(self.decisions, self.period),
            start=self.phase * self.states + self.start,
            period=None,
            phase=0,
            lengths=None,
            restarts=None,
        )

    def latched(self) -> Self:
        """The same machine, which stays where it is once its decision is not 0."""
        own = np.arange(self.states, dtype=np.int32).reshape(-1, 1, 1)
        alarmed = self.decisions.reshape(own.shape) > 0
        return replace(self, moves=np.where(alarmed, own, self.moves))

    def showing(self, outputs: NDArray[np.uint8]) -> tuple[Self, NDArray[np.int64]]:
        """Make the machine whose decision is the entry of `outputs` for its last move.

        Each of its states is one of these with such an output, and which one is returned too.
        """
        arrivals = self.moves.astype(np.int64) << 8 | outputs
        beginnings = np.array(self.starts) << 8 | self.decisions[self.starts]
        pairs = np.union1d(arrivals, beginnings)
        origins, (start, *others) = pairs >> 8, np.searchsorted(pairs, beginnings).tolist()
        shown = replace(
            self.merged(origins, np.zeros(self.states, np.int32)),
            moves=np.searchsorted(pairs, arrivals[origins]).astype(np.int32),
            decisions=pairs.astype(np.uint8),
            start=start,
            other_starts=tuple(others),
        )
        return shown, origins

    def events(self, draws: NDArray[np.uint32], width: int) -> NDArray[np.uint8]:
        """The event that each random draw of `width` bits stands for."""
        events = np.zeros(len(draws), np.uint8)
        for share in np.cumsum(self.chances[:-1]):
            events += draws >= round(share * (1 << width))
        return events

    def fingerprint(self) -> tuple[object, ...]:
        """Give a key that two machines share only if they are the same, state for state."""
        return tuple(
            (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value
            for value in (getattr(self, each.name) for each in fields(self))
        )

    def reached(self) -> NDArray[np.bool_]:
        """Whether some input leads to each state."""
        return reached_from(self.moves.reshape(self.states, -1), self.starts)

    def reachable(self) -> Self:
        """The same machine without the states that no input reaches. The rest keep their order."""
        kept = self.reached()
        return self.merged(kept, np.cumsum(kept, dtype=np.int32) - 1)

    def merged(self, kept: NDArray[Any], places: NDArray[np.int32]) -> Self:
        """Of the states `kept`, where state s has become state `places[s]`."""
        return replace(
            self,
            moves=places[self.moves[kept]],
            decisions=self.decisions[kept],
            start=int(places[self.start]),
            other_starts=tuple(np.unique(places[list(self.other_starts)]).tolist()),
            lengths=None if self.lengths is None else self.lengths[kept],
            restarts=None if self.restarts is None else self.restarts[kept],
        )


def require_tabulable(states: int, inputs: int) -> None:
    if states * inputs > MAX_MOVES:
        raise InputError(
            f"this machine has {states:,} states; with {inputs} inputs "
            f"a table of moves holds at most {MAX_MOVES // inputs:,}"
        )


@compiled()
def _spread(
    earliest: NDArray[np.int64],
    latest: NDArray[np.int64],
    clock: NDArray[np.int32],
    tick: NDArray[np.int32],
    restarts: NDArray[np.bool_],
    periods: NDArray[np.int64],
) -> None:
    """Widen each state's phases until they hold all that its predecessors' lead to.

    `waited` counts ordinary clocks in a row. More than there are states take a loop, which can go
    on until the period ends.
    """
    states = len(periods)
    waited, changed = np.zeros(states, np.int64), True
    while changed:
        changed = False
        for state in range(states):
            first, last, end = earliest[state], latest[state], periods[state] - 1
            for column in range(clock.shape[1] if first <= last else 0):
                for is_tick in range(first == end, 1 + (last == end)):
                    target = (tick if is_tick else clock)[state, column]
                    low = high = wait = 0
                    if not is_tick and not restarts[state, column]:
                        wait = states if target == state else min(waited[state] + 1, states)
                        low, high = first + 1, end if wait == states else min(last + 1, end)
                    changed |= low < earliest[target] or high > latest[target]
                    earliest[target] = min(earliest[target], low)
                    latest[target] = max(latest[target], high)
                    waited[target] = max(waited[target], wait)
