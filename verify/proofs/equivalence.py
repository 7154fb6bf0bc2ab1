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

    The two tables are stacked into one, with the second's states numbered after the first's.

    A machine's `edges` has a row for each state, with its moves for each sample in turn. Both must
    have the same samples, and under each the same draws and ticks.
    """
    moves = np.concatenate([first.edges, second.edges + first.states], dtype=np.int32)
    decisions = np.concatenate([first.decisions, second.decisions])
    starts = first.start, first.states + second.start
    return _search(moves.reshape(len(moves), first.alphabet, -1), decisions, *starts)


@compiled()
def _search(
    moves: NDArray[np.int32], decisions: NDArray[np.uint8], first: int, second: int
) -> list[int] | None:
    """Return samples that lead two states to different decisions, or None if there are none.

    `pairs` is the queue, which grows while it is walked. A row has two states, the row that they
    were reached from, and the sample between. A pair is queued only if it merges two classes of
    `leaders`, so there are fewer rows than states.
    """
    leaders = np.arange(len(moves))
    leaders[first] = second
    pairs = [(first, second, 0, 0)]
    for row, (first, second, _, _) in enumerate(pairs):
        if decisions[first] != decisions[second]:
            samples = []
            while row:
                _, _, row, sample = pairs[row]
                samples.append(sample)
            return samples[::-1]
        for (sample, event), left in np.ndenumerate(moves[first]):
            right = moves[second, sample, event]
            kept, merged = _leader(leaders, right), _leader(leaders, left)
            if kept != merged:
                leaders[merged] = kept
                pairs.append((left, right, row, sample))
    return None


@compiled()
def _leader(leaders: NDArray[np.int64], state: int) -> int:
    """Return the representative of the class of `state`, and halve the path to it."""
    while leaders[state] != state:
        leaders[state] = leaders[leaders[state]]
        state = leaders[state]
    return state
