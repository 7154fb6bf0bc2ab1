"""Where a machine ends up, if it may power up in any of several states."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.paths import closed_set_names
from fewbits.exact.words import per_clock
from fewbits.spec.cases import Case


def fates(machine: Machine, cases: Iterable[Case]) -> Iterator[NDArray[np.int32]]:
    """Name each state's closed set, or give −1 for none, under each end of the cases' ranges.

    A closed set is one that the input never leaves. Within a range every letter comes, so there are
    no more of them. `per_clock` gives a source's chances by [state, letter, next state].
    """
    for source in (corner for case in cases for corner in case.source.corners):
        is_possible = per_clock(source, machine.letters).any(axis=(0, 2))
        yield closed_set_names(machine.tables[:, is_possible].reshape(machine.states, -1))
