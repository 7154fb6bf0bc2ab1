"""Puts a periodic machine's states in the order of time, which its analysis needs to be quick."""

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, distances_to


def in_order_of_phase(machine: Machine) -> Machine:
    """Return the same machine, with the states of each position in its window together.

    A search from reset lists some positions twice, such as with an alarm down and with it up.

    A machine in which some state never leads back to the start has no such positions, and is
    returned as it is. `merged` only renumbers the states here.
    """
    moves = machine.edges
    to_start = distances_to(moves, np.arange(machine.states) == machine.start)
    if to_start.max() == NEVER:
        return machine
    # The period is the greatest common divisor of the moves' detours from a shortest way to the
    # start. Minus a state's distance to the start, modulo that, is its position.
    period = np.gcd.reduce(to_start[moves] + 1 - to_start[:, np.newaxis], axis=None)
    order = np.argsort(-to_start % period, kind="stable")
    return machine.merged(order, np.argsort(order).astype(np.int32))
