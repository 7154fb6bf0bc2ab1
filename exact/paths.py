"""Finds shortest paths and closed sets in a table `moves[state, letter]`."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.loops import compiled

NEVER = np.iinfo(np.int32).max
Runs = tuple[tuple[int, int], ...]
"""Letters, each with how often it comes in a row."""


def distances_to(moves: NDArray[np.int32], goals: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Count from each state the fewest letters that lead to one of `goals`, or give NEVER."""
    distances: NDArray[np.int32] = _search_back(np.ascontiguousarray(moves, np.int32), goals)
    return distances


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

    graph = _graph(moves)
    graph.data = clocks[graph.indices]
    return np.asarray(csgraph.dijkstra(graph.T, indices=np.flatnonzero(goals), min_only=True))


def distances_from(moves: NDArray[np.int32], starts: Sequence[int]) -> NDArray[np.int32]:
    """Count the fewest letters that lead to each state from one of `starts`, or give NEVER."""
    distances = np.full(len(moves), NEVER, np.int32)
    distances[starts] = 0
    _search_on(np.ascontiguousarray(moves, np.int32), distances)
    return distances


def reached_from(moves: NDArray[np.int32], starts: Sequence[int]) -> NDArray[np.bool_]:
    """Tell for each state whether some letters lead to it from one of `starts`."""
    return distances_from(moves, starts) < NEVER


def shortest_path(moves: NDArray[np.int32], start: int, goals: NDArray[np.bool_]) -> list[int]:
    """Return the letters from `start` to the nearest of `goals`, which it must be able to reach."""
    return quickest_path(moves, start, times_to(moves, goals), np.ones(len(moves)))[0]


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
    count, names = _components(moves, slice(None))
    leaky = np.zeros(count, bool)
    leaky[names[(names[moves] != names[:, np.newaxis]).any(axis=1)]] = True
    return np.where(leaky[names], -1, names)


def component_sizes(moves: NDArray[np.int32], among: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the sizes of the strongly connected components `among` some of the states."""
    return np.bincount(_components(moves, among)[1])


def _components(moves: NDArray[np.int32], among: Any) -> tuple[int, NDArray[np.int32]]:
    """Count the strongly connected components `among` some states, and name each state's."""
    from scipy.sparse import csgraph  # slow to import, and simulation needs none

    count, names = csgraph.connected_components(_graph(moves)[among][:, among], connection="strong")
    return count, names


def _graph(moves: NDArray[np.int32]) -> Any:
    """Return the table as a sparse adjacency matrix for scipy, with an entry for each edge.

    Every state has as many moves, so the flattened table is already the list of columns in
    compressed sparse row form, and the rows begin at even steps.
    """
    from scipy.sparse import csr_array

    rows = np.arange(0, moves.size + 1, moves.shape[1], dtype=np.int32)
    graph = csr_array((np.ones(moves.size), moves.flatten(), rows), shape=(len(moves),) * 2)
    graph.sum_duplicates()  # scipy's searches are not meant for repeated edges
    return graph


def format_runs(symbols: Iterable[int], most: int = 12) -> str:
    """Write `symbols` as runs, such as `1×16 0 1×3`, cut short after `most` of them."""
    return format_counted([(symbol, len(list(run))) for symbol, run in groupby(symbols)], most)


def format_counted(runs: Sequence[tuple[object, int]], most: int = 12) -> str:
    """Write `runs` that are given as a symbol and a length each, as `format_runs` does."""
    words = [
        f"{symbol}×{length:,}" if length > 1 else str(symbol) for symbol, length in runs[:most]
    ]
    return " ".join(words + ["…"] * (len(runs) > most))


@uninterrupted
@compiled()
def _search_back(moves: NDArray[np.int32], goals: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Search breadth first from `goals` along the reversed edges, and give each state's distance.

    An edge has the number state·letters + letter, so dividing it by `letters` gives its origin.
    """
    states, letters = moves.shape
    # The edges into a state form a linked list: `latest[state]`, then `earlier[edge]`.
    latest, earlier = np.full(states, -1, np.int32), np.empty(moves.size, np.int32)
    distances, queue, queued = np.full(states, NEVER, np.int32), np.empty(states, np.int32), 0
    for state in range(states):
        for letter in range(letters):
            edge, target = state * letters + letter, moves[state, letter]
            earlier[edge], latest[target] = latest[target], edge
        if goals[state]:
            distances[state], queue[queued] = 0, state
            queued += 1
    done = 0
    while done < queued:
        edge = latest[queue[done]]
        while edge >= 0:
            if distances[edge // letters] == NEVER:
                distances[edge // letters] = distances[queue[done]] + 1
                queue[queued] = edge // letters
                queued += 1
            edge = earlier[edge]
        done += 1
    return distances


@compiled()
def _search_on(moves: NDArray[np.int32], distances: NDArray[np.int32]) -> None:
    """Fill in `distances` by a breadth-first search from the states at which they are 0."""
    queue, done = list(np.flatnonzero(distances == 0)), 0
    while done < len(queue):
        for target in moves[queue[done]]:
            if distances[target] == NEVER:
                distances[target] = distances[queue[done]] + 1
                queue.append(target)
        done += 1
