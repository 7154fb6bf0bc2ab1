"""Whether two machines decide alike on every input, by Hopcroft and Karp's method.

It assumes that the two start states are equivalent, and follows each letter from every pair so
assumed, breadth first. A union-find structure skips the pairs that earlier ones imply.
"""

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.loops import compiled


def telling_input(first: Machine, second: Machine) -> list[int] | None:
    """Return samples after which the two decide differently, for some draws and ticks, or None.

    The two tables are stacked into one, with the second's states numbered after the first's. From
    the pair that differs, the links back to row 0 give the samples in reverse.

    A machine's `edges` has a row for each state, with its moves for each sample in turn. Both must
    have the same samples, and under each the same draws and ticks.
    """
    moves = np.concatenate([first.edges, second.edges + first.states], dtype=np.int32)
    decisions = np.concatenate([first.decisions, second.decisions])
    # Each row is a pair of states, the row that it was reached from, and the sample taken.
    pairs = np.empty((len(moves), 4), np.int32)
    pairs[0] = first.start, first.states + second.start, -1, -1
    row = _first_difference(moves.reshape(len(moves), first.alphabet, -1), decisions, pairs)
    if row < 0:
        return None
    samples = []
    while row:
        _, _, row, sample = pairs[row].tolist()
        samples.append(sample)
    return samples[::-1]


@compiled()
def _first_difference(
    moves: NDArray[np.int32], decisions: NDArray[np.uint8], pairs: NDArray[np.int32]
) -> int:
    """Fill `pairs`, and return the first row whose states decide differently, or −1.

    `pairs` is the queue of a breadth-first search. A row has two states, the row before and the
    sample between, and row 0 has the starts. A pair of successors is queued only if it merges two
    classes of `leaders`, so there are fewer rows than states.
    """
    leaders = np.arange(len(moves))
    leaders[pairs[0, 0]] = pairs[0, 1]
    row, rows = 0, 1
    while row < rows:
        first, second, _, _ = pairs[row]
        if decisions[first] != decisions[second]:
            return row
        for (sample, event), left in np.ndenumerate(moves[first]):
            right = moves[second, sample, event]
            kept, merged = _leader(leaders, right), _leader(leaders, left)
            if kept != merged:
                leaders[merged] = kept
                pairs[rows] = left, right, np.int32(row), np.int32(sample)
                rows += 1
        row += 1
    return -1


@compiled()
def _leader(leaders: NDArray[np.int64], state: int) -> int:
    """Return the representative of the class of `state`, and halve the path to it."""
    while leaders[state] != state:
        leaders[state] = leaders[leaders[state]]
        state = leaders[state]
    return state
