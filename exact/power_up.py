"""Where a machine ends up, if it may power up in any of several states."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.paths import closed_set_names
from fewbits.exact.words import per_clock
from fewbits.spec.cases import Case


def fates(machine: Machine, case: Case) -> NDArray[np.int32]:
    """Name for each state the closed set that it is in, or give −1 if it is in none.

    A closed set is one that the input never leaves. Only the letters count that have a chance at
    both ends of the case's range. `per_clock` gives those chances by [state, letter, next state].
    """
    ends = (per_clock(case.source.corners[k], machine.letters).sum(axis=(0, 2)) for k in (0, -1))
    possible = np.flatnonzero(np.all(list(ends), axis=0))
    return closed_set_names(machine.tables[:, possible].reshape(machine.states, -1))


def once_running(machine: Machine) -> Machine | None:
    """Return the machine begun in a state that it keeps visiting, at the start of any period.

    The result is None if those states lack a decision, as they do once an alarm has latched.
    """
    is_kept = closed_set_names(machine.edges) >= 0
    if set(machine.decisions[is_kept]) != set(machine.decisions):
        return None
    start = int(machine.tables[is_kept.argmax(), 0, 0, -1])
    return replace(machine, start=start, other_starts=(), **{"phase": 0} if machine.period else {})  # type: ignore[arg-type]
