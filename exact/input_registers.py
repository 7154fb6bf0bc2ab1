"""Takes the registers that only delay the samples off the front of a machine.

A synchronizer is part of a module's state, so its worst state would hold the worst samples. Without
it, those samples are yet to be drawn from the source.
"""

from dataclasses import replace

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.timed_machine import TimedMachine

_MOST_REGISTERS = 32
"""A longer row of them would have more states than any analysis takes."""


def without_input_registers(machine: Machine) -> Machine:
    """Return a machine whose letters can act at once, and whose output is that of `machine`.

    While no letter can show in the very next decision, the machine is replaced by one that reads
    each letter a step later. Under a stationary source, that changes no figure from reset.
    """
    for _ in range(_MOST_REGISTERS):
        real = _without_stand_ins(machine)
        if not _only_stores_its_letter(real):
            break
        machine = minimized(_reading_later(real))[0]
    return machine


def _without_stand_ins(machine: Machine) -> Machine:
    """Give each state that never meets a tick its ordinary move there.

    Pruning gave it the move of several clocks in a row, in which a letter can show too soon.
    """
    if not isinstance(machine, TimedMachine):
        return machine
    meets_a_tick = (machine.phases[1] == machine.lengths - 1).reshape(-1, 1, 1)
    return replace(machine, on_tick=np.where(meets_a_tick, machine.on_tick, machine.moves))


def _only_stores_its_letter(machine: Machine) -> bool:
    """Tell whether the letter can change the next state, but not the decision or the timer."""

    def varies(table: np.ndarray) -> bool:
        return bool((table != table[:, :1]).any())

    effects: list[np.ndarray] = [machine.decisions[machine.tables]]
    if isinstance(machine, TimedMachine):
        effects += machine.lengths[machine.tables], machine.restarts
    return varies(machine.tables) and not any(map(varies, effects))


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
