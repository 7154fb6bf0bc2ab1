"""Looks for a trap below the alarm of a machine whose last decision is latched."""

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, distances_to
from fewbits.exact.timers.shortened import shortened
from fewbits.exact.words import per_clock
from fewbits.spec.sources import Source


def is_stranded(machine: Machine, source: Source, decision: int) -> bool:
    """Tell whether `source` can keep the machine below its alarm, with `decision` out of reach.

    A state from which the alarm is only a matter of time does not count, such as one that waits for
    the end of a window. So of the states that are `lost`, those with no way to stay among them are
    dropped, until any that are left lie on a loop or lead to one.
    """
    alarm = machine.decisions.max()
    if alarm < 2:  # then all that is below the alarm has the first decision
        return False
    whole, letters = shortened(machine).whole, per_clock(source, machine.letters).any(axis=(0, 2))
    moves = whole.moves.compress(letters, axis=1).reshape(whole.states, -1)
    lost = (distances_to(moves, whole.decisions == decision) == NEVER) & (whole.decisions < alarm)
    while not np.array_equal(lost, staying := lost & lost[moves].any(axis=1)):
        lost = staying
    return bool(lost.any())
