"""Turns a machine that steps on every clock into one that steps once for each sample.

A step is the sample's own clock and the idle ones after it, whose moves are composed by doubling.
A timer's period is seldom a whole number of steps, so each whole neighbour is given in its place.

A *tick* is the last clock of a timer's period. Tables are indexed [state, letter, event].

A machine's `tables` has one more axis, for an ordinary clock and any tick, and `edges` has all of a
state's moves in one row. Beside a timer, `on_tick` has the moves on a tick, `lengths` each state's
period, and `restarts` the moves that begin a new one. The timer `is_free` if all periods are alike
and no move restarts one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.timed_machine import TimedMachine, with_timer
from fewbits.exact.timers.one_period import with_one_period
from fewbits.spec.errors import InputError

# A restarted timer's phases become states only while that gives at most so many.
_MOST_WHOLE_STATES = 1 << 21
_MOST_MOVING_CLOCKS = 128
"""Idle clocks are followed for so long, to see if the state comes to rest."""
_MOST_PLACES = 24
"""The most places of a period's end within a step that may differ. Each takes two analyses."""


class ComposedSteps(NamedTuple):
    """Steps of several clocks, in the shape of a table of moves.

    On its way to its entry in `targets`, a step makes so many `changes` of the output, of which the
    first is to `passing`. It may have `restarted` a period too.
    """

    targets: NDArray[Any]
    changes: NDArray[Any]
    passing: NDArray[Any]
    restarted: NDArray[Any]

    def then(self, later: "ComposedSteps") -> "ComposedSteps":
        """Return these steps followed by the `later` ones, for the same letter and event."""
        targets, changes, passing, restarted = (
            np.take_along_axis(each, self.targets, axis=0) for each in later
        )
        passing = np.where(self.changes > 0, self.passing, passing)
        return ComposedSteps(targets, self.changes + changes, passing, self.restarted | restarted)

    def then_times(self, later: "ComposedSteps", times: int) -> "ComposedSteps":
        """Return these steps followed so many `times` by the `later` ones, by doubling."""
        result = self
        for bit in range(times.bit_length()):
            if times >> bit & 1:
                result = result.then(later)
            later = later.then(later)
        return result


@dataclass(frozen=True, eq=False)
class Sampled:
    """A `machine` that steps once for each sample, with the `changes` and `passing` of
    `ComposedSteps`.

    It `is_exact` unless a period was rounded. The earliest and the latest clock of a step on which
    the output can change are at most `spread` apart.
    """

    machine: Machine
    changes: NDArray[np.int64]
    passing: NDArray[np.uint8]
    is_exact: bool = True
    spread: float = np.inf

    @cached_property
    def flickers(self) -> bool:
        """Whether the output can change twice from one sample to the next."""
        return bool((self.changes[self.machine.reached()] > 1).any())

    @property
    def flickers_seldom(self) -> bool:
        """Whether it changes at most twice in a step, and never does so in two steps in a row.

        The last axis of `changes` has an ordinary step first, and then any that ends a period. The
        step after a double change is taken to be an ordinary one.
        """
        reached = self.machine.reached()
        changes = self.changes[reached]
        targets = self.machine.tables[reached][changes > 1]
        return bool(changes.max() <= 2 and self.changes[targets, ..., 0].max() <= 1)

    @cached_property
    def at_its_briefest(self) -> tuple[Machine, bool]:
        """The machine in which a value that only passes counts for its whole step.

        With it comes whether two wrong episodes can still look like one.

        A step that changes the output twice or more shows its `passing` value. The step after it
        shows the value that it ended with, to keep episodes apart, and any other step its own last.
        That hides an episode only if the output changes in the step after, and again in the next.
        `Machine.showing` makes such values part of the state, and gives each new state's origin.
        """
        machine = self.machine
        ends = machine.decisions[machine.tables]
        shown, origins = machine.showing(np.where(self.changes > 1, self.passing, ends))
        at_rest = machine.decisions[origins]
        is_passing = (shown.decisions != at_rest) & shown.reached()
        # If only a tick makes the output pass, the next two steps of a long free timer have none.
        only_on_ticks = self.changes[..., 0].max() < 2
        steps = shown.edges
        if only_on_ticks and isinstance(shown, TimedMachine) and shown.is_free and shown.period > 2:
            steps, _, _ = shown.by_column
        changes = at_rest[steps] != at_rest[:, np.newaxis]
        hides = changes[steps[is_passing][changes[is_passing]]].any()
        outputs = shown.decisions[shown.tables]
        outputs[is_passing] = at_rest[is_passing].reshape(-1, 1, 1, 1)
        return shown.showing(outputs)[0], bool(hides)


def from_outputs(machine: Machine, outputs: NDArray[np.uint8]) -> Sampled:
    """Describe a machine whose moves show the decisions along the last axis of `outputs`.

    The decision of the state reached is appended to them. The changes are the differences between
    neighbours, and `passing` is the value after the first.
    """
    shown = np.concatenate([outputs, machine.decisions[machine.tables, np.newaxis]], axis=-1)
    differs = np.diff(shown) != 0
    passing = np.take_along_axis(shown, differs.argmax(axis=-1, keepdims=True) + 1, axis=-1)
    changing_clocks = np.nonzero(differs)[-1]
    spread = int(np.ptp(changing_clocks)) if changing_clocks.size else 0
    return Sampled(machine, differs.sum(axis=-1), passing[..., 0], spread=spread)


@dataclass(frozen=True, eq=False)
class Clocked:
    """A machine that gets a sample on the first of every so many `clocks`.

    If it `has_valid`, each of its events is there twice, with valid high and then low. Otherwise
    each sample is held until the next. Where `clocks` was rounded, a period is still divided by the
    true `ratio`, so that it has the right number of samples.
    """

    machine: Machine
    clocks: int
    has_valid: bool
    ratio: float | None = None

    @property
    def reads_junk(self) -> bool:
        """Whether the decision may depend on what the other inputs carry while valid is low.

        In the minimized machine, the odd events are those with valid low. All letters must then
        have the same moves as letter 0.
        """
        if not self.has_valid:
            return False
        least, _ = minimized(self.machine)
        tables = [least.tables, *([least.restarts] if isinstance(least, TimedMachine) else [])]
        return any((table[:, :, 1::2] != table[:, :1, 1:2]).any() for table in tables)

    def sampled(self, junk: int = 0) -> Iterator[Sampled]:
        """Give the machines that together stand for this one, with the letter `junk` in gaps.

        An ordinary step is the sample's clock and then the idle ones. Without a timer, that is the
        one machine. With one, each step that can hold a tick gives two machines, with the periods
        rounded down and up to steps.

        Lengths, the phase at reset and the pipeline's `delay` are converted from clocks to steps.
        With `valid`, only the events that have it high are kept, since a step begins with a sample.
        """
        machine, clocks = self._machine, self.clocks
        first, idle = self._one_clock(machine.moves, junk)
        ordinary = first.then_times(idle, clocks - 1)
        events = slice(None, None, 1 + self.has_valid)
        steps = replace(
            machine,
            delay=-(-machine.delay // clocks),
            chances=machine.chances[events],
            chances_under=tuple(each[events] for each in machine.chances_under),
        )
        if not isinstance(machine, TimedMachine):
            # The first sample may come any number of idle clocks after reset.
            starts = [np.array(machine.starts)]
            for _ in range(min(clocks, machine.states) - 1 if self.has_valid else 0):
                starts.append(idle.targets[starts[-1], 0, 0])
            others = tuple(np.setdiff1d(starts, machine.start).tolist())
            steps = replace(steps, moves=ordinary.targets, other_starts=others)
            yield Sampled(
                steps, ordinary.changes[..., np.newaxis], ordinary.passing[..., np.newaxis]
            )
            return
        ratio = self.ratio or clocks
        roundings = np.array([machine.lengths // ratio, -(-machine.lengths // ratio)], np.int64)
        for ending in self._steps_with_a_tick(machine, junk):
            tables, changes, passing, _ = np.stack([ordinary, ending], axis=-1)
            for lengths in roundings.clip(1):
                timed = with_timer(
                    steps,
                    tables,
                    lengths,
                    None if machine.is_free else ordinary.restarted,
                    phase=min(machine.phase // clocks, int(lengths[machine.start]) - 1),
                    any_phase=machine.any_phase,
                )
                # If no period is longer than a step, only the table for a tick is left.
                kept = slice(0 if timed.period else 1, None)
                yield Sampled(timed, changes[..., kept], passing[..., kept], is_exact=False)

    def _steps_with_a_tick(self, machine: TimedMachine, junk: int) -> Iterator[ComposedSteps]:
        """Yield the steps that differ, with the tick on each clock in turn.

        Once idle clocks have brought every state to rest, one place is like another. So the tick
        is tried until then, and as long before the next sample. If the state is not seen to rest
        in a long step, or too many places differ, this raises once the first has been given.
        """
        first, idle = self._one_clock(machine.moves, junk)
        first_tick, idle_tick = self._one_clock(machine.on_tick, junk)
        moving, reached = 1, idle
        while moving < min(self.clocks, _MOST_MOVING_CLOCKS):
            earlier, reached = reached, reached.then(idle)
            if np.array_equal(earlier.targets, reached.targets):
                break
            moving += 1
        places, seen = range(self.clocks), set()
        for place in sorted({*places[: moving + 2], *places[-moving - 1 :]}):
            ending = first_tick
            if place:
                before = first.then_times(idle, place - 1)
                # A period that has begun within the step does not end in it.
                is_new = before.restarted | (machine.lengths == 1).reshape(-1, 1, 1)
                choices = zip(before.then(idle), before.then(idle_tick), strict=True)
                ending = ComposedSteps(*(np.where(is_new, *each) for each in choices))
            ending = ending.then_times(idle, self.clocks - 1 - place)
            if (key := np.stack(ending).tobytes()) not in seen:
                seen.add(key)
                yield ending
            if len(seen) > _MOST_PLACES or moving == _MOST_MOVING_CLOCKS:
                raise InputError(
                    "cannot tell: the state keeps moving between samples, so the verdict can "
                    "depend on which of those clocks ends a period; make the timer count samples"
                )

    @cached_property
    def _machine(self) -> Machine:
        """The machine to compose, with its timer unrolled unless that outlasts a step.

        A timer that samples restart is unrolled if it can be, since that keeps the figures exact.
        """
        machine = self.machine
        if not isinstance(machine, TimedMachine):
            return machine
        # This is the same machine with one free-running timer, if it has such a form.
        free = with_one_period(machine)
        shortest = free.period if free else machine.lengths[machine.lengths > 1].min()
        is_long = machine.states * machine.period > _MOST_WHOLE_STATES
        if (shortest or 0) >= self.clocks and (free or is_long):
            return free or machine
        return machine.whole().reachable()

    def _one_clock(
        self, moves: NDArray[np.int32], junk: int
    ) -> tuple[ComposedSteps, ComposedSteps]:
        """Give a sample's clock and an idle one, for each letter and random event of the sample.

        With `valid`, the even events have it high and the odd ones low, and an idle clock always
        has the letter `junk`. Without, both clocks are the same.
        """
        machine = self._machine
        shown = machine.decisions[moves]
        changes = (shown != machine.decisions.reshape(-1, 1, 1)).astype(np.int64)
        # A machine without a timer restarts nothing, and `moves < 0` is false throughout.
        any_clock = ComposedSteps(moves, changes, shown, getattr(machine, "restarts", moves < 0))
        if not self.has_valid:
            return any_clock, any_clock
        first = ComposedSteps(*(each[:, :, ::2] for each in any_clock))
        idle = (np.broadcast_to(each[:, [junk], 1:2], first.targets.shape) for each in any_clock)
        return first, ComposedSteps(*idle)
