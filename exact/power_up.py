"""Picks one start for a machine that may power up in any of several states, if one serves for
all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.paths import closed_set_names
from fewbits.exact.words import per_clock
from fewbits.spec.cases import Case


def representative_start(machine: Machine, cases: Sequence[Case]) -> int | None:
    """Return a state whose figures hold from each of the machine's starts, or None.

    That is so if they all decide alike. Otherwise each hypothesis must take them all into one
    closed set, and either the first start can reach the rest, or no decision is lost on the way.

    `merged` has the state of the minimized machine `least` for each of the machine's. A closed set
    is one that the input never leaves, and `closed_set_names` gives −1 for a state in none.
    `per_clock` gives a source's chances by [state, letter, next state].
    """
    least, merged = minimized(machine)
    if len(set(merged[machine.starts].tolist())) == 1:
        return machine.start
    moves = least.edges
    for case in cases:
        # A letter is possible if it has a chance at both ends of the case's range.
        ends = (per_clock(case.source.corners[k], least.letters).sum(axis=(0, 2)) for k in (0, -1))
        possible = np.flatnonzero(np.all(list(ends), axis=0))
        sets = closed_set_names(least.tables[:, possible].reshape(least.states, -1))
        if len(np.unique(sets[sets >= 0])) > 1:
            return None
    if replace(least, other_starts=()).reached().all():
        return machine.start
    if machine.period:  # no other state is known to begin a period
        return None
    # If the closed sets still have every decision, the first state in one of them serves.
    if set(least.decisions[closed_set_names(moves) >= 0]) == set(least.decisions):
        return int((closed_set_names(machine.edges) >= 0).argmax())
    return None
