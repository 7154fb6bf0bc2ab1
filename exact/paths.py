"""Finds shortest paths and closed sets in a table `moves[state, letter]`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.loops import compiled

NEVER = np.iinfo(np.int32).max
Runs = tuple[tuple[int, int], ...]
"""Letters, each with how often it comes in a row."""


def distances_to(moves: NDArray[np.int32], goals: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Count from each state the fewest letters that lead to one of `goals`, or give NEVER."""
    origins, targets = _edges(moves)
    return _search(targets, origins, np.flatnonzero(goals), len(moves))


def times_to(
    moves: NDArray[np.int32], goals: NDArray[np.bool_], clocks: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """Count from each state the fewest clocks to one of `goals`, which may be infinite.

    Entering each state takes its entry of `clocks`, or else one.

    Where all steps take one clock, a breadth-first search serves. Otherwise Dijkstra's algorithm
    runs from the goals, along the reversed edges.
    """
    if clocks is None or clocks.max() == 1 or not goals.any():
        distances = distances_to(moves, goals)
        return np.where(distances == NEVER, np.inf, distances)
    from scipy.sparse import csgraph  # slow to import, and simulation needs none

    graph = sparse(moves)
    graph.data = clocks[graph.indices]
    return np.asarray(csgraph.dijkstra(graph.T, indices=np.flatnonzero(goals), min_only=True))


def distances_from(moves: NDArray[np.int32], starts: ArrayLike) -> NDArray[np.int32]:
    """Count the fewest letters that lead to each state from one of `starts`, or give NEVER."""
    return _search(*_edges(moves), np.array(starts, np.intp), len(moves))


def reached_from(moves: NDArray[np.int32], starts: ArrayLike) -> NDArray[np.bool_]:
    """Tell for each state whether some letters lead to it from one of `starts`."""
    return distances_from(moves, starts) < NEVER


def quickest_path(
    moves: NDArray[np.int32], start: int, times: NDArray[np.float64], clocks: NDArray[np.float64]
) -> tuple[list[int], list[int]]:
    """Return the letters and the states from `start` to where `times` are 0.

    Of equally quick paths it takes one that repeats its last letter for as long as it can.
    """
    # `entering` is the time left if a state is entered next. The first letter is a placeholder.
    letters, states, entering = [0], [start], times + clocks
    while remaining := times[state := states[-1]]:
        repeats = entering[moves[state, letters[-1]]] <= remaining
        letters.append(letters[-1] if repeats else int(entering[moves[state]].argmin()))
        states.append(int(moves[state, letters[-1]]))
    return letters[1:], states


def closed_set_names(moves: NDArray[np.int32]) -> NDArray[np.int32]:
    """Name for each state the closed set that it is in, or give −1 if it is in none.

    A closed set is one whose states all reach each other, and which no letter leaves.

    So it is a strongly connected component from which no move leads to another.
    """
    names = components(moves)
    leaky = names[(names[moves] != names[:, np.newaxis]).any(axis=1)]
    return np.where(np.isin(names, leaky), -1, names)


def components(moves: NDArray[np.int32]) -> NDArray[np.int32]:
    """Name for each state the strongly connected component that it is in."""
    from scipy.sparse import csgraph  # slow to import, and simulation needs none

    return np.asarray(csgraph.connected_components(sparse(moves), connection="strong")[1])


def sparse(moves: NDArray[np.int32], weights: NDArray[np.float64] | float = 1.0) -> Any:
    """Return as a sparse matrix the total `weights` of the moves from each state to each other."""
    from scipy.sparse import csr_array

    weights = np.broadcast_to(weights, moves.shape).ravel()
    matrix = csr_array((weights, _edges(moves)), (len(moves),) * 2)
    matrix.eliminate_zeros()
    return matrix


def format_runs(runs: Sequence[tuple[object, int]], most: int = 12) -> str:
    """Write up to `most` of the `runs`, each a symbol and a length, as in `1×16 0 1×3`."""
    words = [
        f"{symbol}×{length:,}" if length > 1 else str(symbol) for symbol, length in runs[:most]
    ]
    return " ".join(words + ["…"] * (len(runs) > most))


def staying(states: NDArray[Any]) -> NDArray[np.intp]:
    """Return the moves by which each of the `states` stays where it is, as one column."""
    return np.arange(len(states))[:, np.newaxis]


def _edges(moves: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """List the origin and the target of each move."""
    origins = np.arange(len(moves), dtype=np.int32).repeat(moves.shape[1])
    return origins, moves.astype(np.int32).ravel()


@uninterrupted
@compiled()
def _search(
    tails: NDArray[np.int32], heads: NDArray[np.int32], firsts: NDArray[np.intp], states: int
) -> NDArray[np.int32]:
    """Count the fewest edges from one of `firsts` to each state, breadth first.

    Each edge leads from its entry in `tails` to that in `heads`.
    """
    # The edges out of a state form a linked list: `latest[state]`, then `earlier[edge]`.
    latest = np.full(states, -1, np.int32)
    earlier = np.empty_like(tails)
    for edge, tail in enumerate(tails):
        earlier[edge] = latest[tail]
        latest[tail] = edge
    distances = np.full(states, NEVER, np.int32)
    distances[firsts] = 0
    queue = list(firsts)
    for state in queue:
        edge = latest[state]
        while edge >= 0:
            head = heads[edge]
            if distances[head] == NEVER:
                distances[head] = distances[state] + 1
                queue.append(head)
            edge = earlier[edge]
    return distances
