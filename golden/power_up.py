"""A start for a machine that may power up in any of several states, where one serves for all."""

from dataclasses import replace

import numpy as np

from fewbits.golden.minimal import minimized
from fewbits.golden.structure import closed_sets
from fewbits.spec.machine import Machine


def representative_start(machine: Machine, starts: int) -> int | None:
    """A state whose figures hold from each of the first `starts` states, or None.

    That is so if they all decide alike. Otherwise they must all end up in one closed set, and
    either the first start can reach the rest, or that set leaves no decision out.
    """
    least, merged = minimized(machine)
    if not merged[:starts].any():
        return 0
    sets = closed_sets(least.moves[:, :, 0])
    if len(np.unique(sets[sets >= 0])) > 1:
        return None
    if replace(least, start=0).reachable().states == least.states:
        return 0
    if set(least.decisions[sets >= 0]) == set(least.decisions):
        return int((closed_sets(machine.moves[:, :, 0]) >= 0).argmax())
    return None
