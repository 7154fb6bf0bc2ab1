"""Takes the registers that only delay the samples off the front of a machine.

A synchronizer is part of a module's state, so its worst state would hold the worst samples. Without
it, those samples are yet to be drawn from the source.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.timed_machine import TimedMachine

_MOST_REGISTERS = 32
"""A longer row of them would have more states than any analysis takes."""


@lru_cache(2)
def without_input_registers(machine: Machine) -> Machine:
    """Return a machine whose letters can act at once, and whose output is that of `machine`.

    While no letter can show in the very next decision, the machine is replaced by one that reads
    each letter a step later. Under a stationary source, that changes no figure from reset.

    That ends early at a letter that can restart a timer, so the result may not act at once.
    """
    for _ in range(_MOST_REGISTERS):
        real = _without_stand_ins(machine)
        if acts_at_once(real) or _moves_the_timer(real) or not _varies(real.tables):
            break
        machine = minimized(_reading_later(real))[0]
    return machine


def acts_at_once(machine: Machine) -> bool:
    """Tell whether a letter can show in the very next decision."""
    return _varies(machine.decisions[_without_stand_ins(machine).tables])


def _without_stand_ins(machine: Machine) -> Machine:
    """Give each state that never meets a tick its ordinary move there.

    Pruning gave it the move of several clocks in a row, in which a letter can show too soon.
    """
    if not isinstance(machine, TimedMachine):
        return machine
    meets_a_tick = (machine.phases[1] == machine.lengths - 1).reshape(-1, 1, 1)
    return replace(machine, on_tick=np.where(meets_a_tick, machine.on_tick, machine.moves))


def _moves_the_timer(machine: Machine) -> bool:
    """Tell whether the letter can decide if a period restarts, or how long the next one is."""
    return isinstance(machine, TimedMachine) and (
        _varies(machine.restarts) or _varies(machine.lengths[machine.tables])
    )


def _varies(table: NDArray[Any]) -> bool:
    """Tell whether a table by state and letter depends on the letter."""
    return bool((table != table[:, :1]).any())


def _reading_later(machine: Machine) -> Machine:
    """Return the machine that takes each letter one step after `machine` has stored it.

    Its state is a *row*: the states that `machine` would now be in, for each letter that it may
    have stored. The letter picks one of those, whose move gives the next row. A start has stored
    nothing, so its row has the same state throughout. A row shares the decision and any period of
    its first state.
    """
    starts, letters = machine.starts, machine.alphabet
    following = np.moveaxis(machine.tables, 1, -1)
    every_row = np.vstack([np.c_[starts].repeat(letters, axis=1), following.reshape(-1, letters)])
    rows, places = np.unique(every_row, axis=0, return_inverse=True)
    first_rows, next_rows = np.split(places, [len(starts)])
    changes = {"restarts": machine.restarts[rows, 0]} if isinstance(machine, TimedMachine) else {}
    tables = next_rows.reshape(following.shape[:-1])[rows]
    return machine.copied(rows[:, 0], tables, first_rows, **changes)
