"""A machine beside a counter that is too long to be part of its table of moves.

A *tick* is a period's last clock, and a *phase* the number of clocks since the period began.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine, require_tabulable
from fewbits.loops import compiled


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedMachine(Machine):
    """A machine with a timer. `moves` are those of an ordinary clock, within a period.

    Attributes:
        on_tick: The moves on the last clock of a period, after which the next begins.
        lengths: The clocks in a period, for each state.
        restarts: Whether each of `moves` begins a new period. If not, it leads to a state of the
            same length.
        is_free: Whether all periods are alike, and no input restarts one.
        phase: The clocks of the first period that have passed at the start.
        any_phase: Whether the `other_starts` begin at any phase, since reset lets the timer run on.
    """

    on_tick: NDArray[np.int32]
    lengths: NDArray[np.int64]
    restarts: NDArray[np.bool_]
    is_free: bool = False
    phase: int = 0
    any_phase: bool = False

    @property
    def period(self) -> int:
        """The longest of the periods."""
        return int(self.lengths.max())

    @property
    def tables(self) -> NDArray[np.int32]:
        """The moves on an ordinary clock and on a tick, along a last axis."""
        return np.stack([self.moves, self.on_tick], axis=-1)

    def with_tables(self, tables: NDArray[Any], **changes: Any) -> Self:
        """Return the machine with other `tables`, and any other `changes`."""
        return super().with_tables(tables, on_tick=tables[..., -1].astype(np.int32), **changes)

    def merged(self, kept: NDArray[Any], places: NDArray[np.int32], **changes: Any) -> Self:
        """Return the machine of the states `kept`, in which state s has become `places[s]`."""
        return super().merged(
            kept, places, lengths=self.lengths[kept], restarts=self.restarts[kept], **changes
        )

    @cached_property
    def by_column(self) -> tuple[NDArray[Any], ...]:
        """`moves`, `on_tick` and `restarts`, each with a column for every letter and event."""
        tables = self.moves, self.on_tick, self.restarts
        return tuple(each.reshape(self.states, -1).copy() for each in tables)

    @cached_property
    def phases(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each state, the timer's first and last phase at which some input reaches it.

        Each range begins empty, with its first phase past its last, except at the starts. `_spread`
        then widens them along the moves.
        """
        earliest, latest = self.lengths.copy(), np.full(self.states, -1)
        earliest[self.starts] = latest[self.starts] = self.phase
        if self.any_phase:
            others = list(self.other_starts)
            earliest[others], latest[others] = 0, self.lengths[others] - 1
        _spread(earliest, latest, self.lengths, *self.by_column)
        return earliest, latest

    @property
    def is_window(self) -> bool:
        """Whether a tick leads to few of the states, as it does if it clears a count."""
        return 16 * len(np.unique(self.on_tick)) < self.states

    @property
    def only_ticks(self) -> NDArray[np.bool_]:
        """For each state, whether it is met on no clock but the last of a period."""
        return self.phases[0] >= self.lengths - 1

    @property
    def whole_states(self) -> int:
        """The number of pairs of a state and a phase at which it is met."""
        earliest, latest = self.phases
        return sum(np.maximum(latest - earliest + 1, 0).tolist())

    def whole(self) -> Machine:
        """Return the same machine with the timer in its state: the phase, then this one's state.

        State s at phase p has the number p·states + s. An ordinary move leads to the next phase,
        unless it restarts the period, and a tick leads to phase 0.

        The result has a state for every pair, though some may be out of reach. With `any_phase`,
        each of the other starts becomes a start at every phase of its period.
        """
        require_tabulable(self.states * self.period, self.moves[0].size)
        following = np.arange(1, self.period + 1, dtype=np.int32).reshape(-1, 1, 1, 1)
        onward = self.moves + following * np.int32(self.states) * ~self.restarts
        moves = np.where(following >= self.lengths.reshape(-1, 1, 1), self.on_tick, onward)
        others = (
            phase * self.states + state
            for state in self.other_starts
            for phase in (range(self.lengths[state]) if self.any_phase else [self.phase])
        )
        return replace(
            Machine(**_untimed_fields(self)),
            moves=moves.reshape(-1, *self.moves.shape[1:]),
            decisions=np.tile(self.decisions, self.period),
            start=self.phase * self.states + self.start,
            other_starts=tuple(others),
        )


def with_timer(
    machine: Machine,
    tables: NDArray[Any],
    lengths: NDArray[np.int64] | int,
    restarts: NDArray[np.bool_] | None = None,
    **timer: Any,
) -> Machine:
    """Give `machine` the `tables` of a timer, which runs freely unless some moves `restarts` it.

    If no period is longer than a clock, every clock is a tick, and there is no timer.

    The last axis of `tables` has the moves of an ordinary clock and then those of a tick. `lengths`
    is the period of each state or of all, and `timer` may give `phase` and `any_phase`.
    """
    shared = _untimed_fields(machine)
    if np.max(lengths) <= 1:
        return Machine(**shared).with_tables(tables[..., -1:])
    on_tick = tables[..., -1]
    return TimedMachine(
        **shared,
        on_tick=on_tick,
        lengths=np.full(len(tables), lengths, np.int64),
        restarts=np.zeros(on_tick.shape, bool) if restarts is None else restarts,
        is_free=restarts is None,
        **timer,
    ).with_tables(tables)


def _untimed_fields(machine: Machine) -> dict[str, Any]:
    return {each.name: getattr(machine, each.name) for each in fields(Machine)}


@compiled()
def _spread(
    earliest: NDArray[np.int64],
    latest: NDArray[np.int64],
    periods: NDArray[np.int64],
    clock: NDArray[np.int32],
    tick: NDArray[np.int32],
    restarts: NDArray[np.bool_],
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
                # An ordinary clock is possible unless the state is met only at the end, and a tick
                # only if it is met there. A tick or a restart leads to phase 0.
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
