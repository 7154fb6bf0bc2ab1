"""Simplifies a machine with a timer: prunes what its phases rule out, and finds a free timer in it.

The analysis of a free timer takes more states than that of one that samples restart.

A *tick* is the last clock of a period, and a *phase* the number of clocks since it began.

A timed machine has `moves` for an ordinary clock and `on_tick` for a tick, both by [state, letter,
event]. `lengths` has each state's period, and `restarts` marks the moves that begin a new one.
`phases` has the first and last phase at which each state is met, and `only_ticks` marks those met
on no clock but a tick. The machine starts at `phase`, though with `any_phase` its `other_starts`
may begin at any.
"""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.paths import reached_from, staying
from fewbits.exact.timed_machine import TimedMachine, with_timer
from fewbits.exact.timers.timed import MAX_DENSE_STATES

# The most ticks of the one timer that a state's period may span. Each takes a copy of the state.
_MOST_COPIES = 8


def pruned(machine: Machine) -> Machine:
    """Remove the states that no input reaches, and the moves that a timer's phases rule out.

    The analysis takes a state to be met at every phase between its first and its last, though a
    small counter that keeps step with the timer leaves gaps. So a state that never meets a tick
    takes that of the next one that does, and one that meets nothing else always takes it.
    """
    if not isinstance(machine, TimedMachine):
        return machine.reachable()
    meets_a_tick = _met_on_ticks(machine)
    # For each state, letter and event, hold that input until a state that meets a tick, or a move
    # that restarts the period. The state reached is the stand-in, whose move on a tick is taken.
    # Each round doubles the clocks for which it is held.
    own = np.arange(machine.states).reshape(-1, 1, 1)
    stand_ins = np.where(meets_a_tick[own] | machine.restarts, own, machine.moves)
    for _ in range(machine.states.bit_length()):
        stand_ins = np.take_along_axis(stand_ins, stand_ins, axis=0)
    ticks = np.take_along_axis(machine.on_tick, stand_ins, axis=0)
    only_ticks = machine.only_ticks[own]
    return replace(
        machine,
        moves=np.where(only_ticks, machine.on_tick, machine.moves),
        on_tick=np.where(meets_a_tick[stand_ins], ticks, machine.moves),
        restarts=machine.restarts | (only_ticks & (not machine.is_free)),
    ).reachable()


def _met_on_ticks(machine: TimedMachine) -> NDArray[np.bool_]:
    """Tell for each state whether some input has the machine in it on a period's last clock.

    A state that follows one in which the machine can wait is met at any phase from its first on.
    Where that does not settle it for a large machine, it follows the set of all states that the
    machine can be in, clock by clock through a period. Once a set repeats, the one on the last
    clock follows from the cycle's length. Restarts and ticks lead to states that begin new periods,
    which are followed in turn.
    """
    if machine.states > MAX_DENSE_STATES:
        on_clock, _, _ = machine.by_column
        can_wait = (on_clock == staying(on_clock)).any(axis=1)
        is_late = machine.phases[1] >= machine.lengths - 1
        is_sure = reached_from(on_clock, np.flatnonzero(can_wait)) | machine.only_ticks
        if is_sure[is_late].all():
            return is_late
    lengths = machine.lengths.tolist()
    clock, tick, restarts = (each.tolist() for each in machine.by_column)
    ending: set[int] = set()
    begun: set[int] = set()
    # The states that are still to be followed, by their period's length and their phase.
    pending: dict[tuple[int, int], set[int]] = defaultdict(set)
    for start in machine.starts:
        pending[lengths[start], machine.phase].add(start)
    at_any_phase = machine.other_starts if machine.any_phase else ()
    while pending:
        (length, phase), first = pending.popitem()
        # The sets of states on successive clocks soon repeat.
        sets = [frozenset(first)]
        clocks_of = {sets[0]: 0}
        entered: set[int] = set()
        for now in range(1, length - phase):
            following = {start for start in at_any_phase if lengths[start] == length}
            for state in sets[-1]:
                for target, restarted in zip(clock[state], restarts[state], strict=True):
                    (entered if restarted else following).add(target)
            sets.append(frozenset(following))
            if (again := clocks_of.setdefault(sets[-1], now)) < now:
                # Skip to the set at which the cycle stands on the period's last clock.
                sets.append(sets[again + (length - phase - 1 - again) % (now - again)])
                break
        ending |= sets[-1]
        for state in entered.union(*(tick[state] for state in sets[-1])) - begun:
            begun.add(state)
            pending[lengths[state], 0].add(state)
    return np.isin(np.arange(machine.states), list(ending))


def with_one_period(machine: TimedMachine) -> TimedMachine | None:
    """Return the same machine with one free timer, if all long periods end on its ticks.

    A state whose period spans several ticks has a copy for each, and a state of one clock ignores
    them.

    The new period is the greatest common divisor of the differences between all times at which a
    long period can end. Copy c of state s has the number c·states + s, and has seen c ticks. The
    result is None if an input can restart a period, or if no period of two clocks or more fits with
    few enough copies.
    """
    lengths = machine.lengths
    is_long = lengths > 1
    if (machine.restarts.any(axis=(1, 2)) & ~machine.only_ticks).any():
        return None
    if not reached_from(machine.edges, [machine.start]).all():
        return None  # nothing tells when the periods of the other starts begin
    begins, period = _beginnings(machine)
    ends = (begins + lengths)[is_long]
    period = math.gcd(period, *(ends - ends[0]).tolist())
    if period < 2 or lengths.max() > _MOST_COPIES * period:
        return None
    copies = -(-lengths // period)
    copy = np.arange(copies.max()).reshape(-1, 1, 1, 1)
    # A reset can now come a clock early, so a state that only knows its tick must wait for that.
    own = np.arange(machine.states).reshape(-1, 1, 1)
    onward = np.where(machine.only_ticks[own], own, machine.moves) + copy * machine.states
    on_clock = np.where(is_long[own], onward, machine.on_tick)
    is_last = copy + 1 >= copies.reshape(-1, 1, 1)
    on_tick = np.where(is_last, machine.on_tick, onward + machine.states)
    others = (s + c * machine.states for s in machine.other_starts for c in range(copies[s]))
    timed = with_timer(
        replace(
            machine,
            decisions=np.tile(machine.decisions, len(copy)),
            other_starts=tuple(others) if machine.any_phase else machine.other_starts,
        ),
        np.stack([on_clock, on_tick], axis=-1).reshape(-1, *machine.tables.shape[1:]),
        period,
        phase=int(-ends[0] % period),
        any_phase=machine.any_phase,
    )
    return minimized(pruned(timed))[0]  # type: ignore[return-value]


def _beginnings(machine: TimedMachine) -> tuple[NDArray[np.int64], int]:
    """Return a time from reset at which each state's period begins, and a common period.

    Any other time at which it begins is a multiple of that period later.

    A search from reset gives each state the first such time that it finds. An ordinary move keeps
    the time, and a tick adds the period's length. Where another path gives another time, the
    difference goes into a greatest common divisor, which is 0 if no paths differ.
    """
    (earliest, latest), lengths = machine.phases, machine.lengths.tolist()
    begins, pending, period = {machine.start: 0}, [machine.start], 0
    while pending:
        state = pending.pop()
        last, begin = lengths[state] - 1, begins[state]
        onward = [(machine.moves, begin)] if earliest[state] < last else []
        ending = [(machine.on_tick, begin + lengths[state])] if latest[state] == last else []
        for moves, time in onward + ending:
            for target in moves[state].ravel().tolist():
                if target not in begins:
                    pending.append(target)
                period = math.gcd(period, time - begins.setdefault(target, time))
    return np.array([begins[state] for state in range(machine.states)]), period
