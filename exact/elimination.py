"""Removes the states of a Markov chain one at a time, without ever subtracting.

This is the method of Grassmann, Taksar and Heyman, on a sparse graph. Removing a state joins each
of its predecessors to each of its successors. Its chance of being left is the sum of its exits,
never one minus its chance of staying, so every result keeps its digits however small it is.

Chances are wide numbers, held as complex ones whose real part is 0 only for zero. The lists of
links lie in shared pools. A state's entry in `rows` (successors) or `columns` (predecessors) has
its list's start in the pool, its size, and the room that it may grow to.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.exact.wide import ZERO, over, plus, times, widen
from fewbits.loops import compiled
from fewbits.spec.errors import InputError

MAX_UPDATES = 4_000_000_000
MAX_LINKS = 80_000_000
_TOO_TANGLED = (
    "the states are too densely connected for an exact analysis; use fewer of them, or cut a "
    "module at an inner signal"
)
# The first sweep takes neighbours only with at most 32 pairs of a predecessor and a successor, and
# not once a predecessor's row has grown beyond 256 links.
_SHORT_ROW, _ROLLING_PAIRS = 256, 32
_START, _SIZE, _ROOM = range(3)

Wides = NDArray[np.complex128]


class Eliminated(NamedTuple):
    """The states in the order of their removal, each with its links at that moment.

    State `order[n]` had the predecessors `sources[ends[n]:ends[n + 1]]`, with the chances
    `inflows`. State s had the successors `targets[rows[s, 0]:][:rows[s, 1]]`, with the chances
    `outflows`, and was left with the chance `exits[s]`. That is zero for the last state of each
    set that the chain never leaves.
    """

    order: NDArray[np.int32]
    exits: Wides
    rows: NDArray[np.int32]
    targets: NDArray[np.int32]
    outflows: Wides
    ends: NDArray[np.int32]
    sources: NDArray[np.int32]
    inflows: Wides


def eliminate(
    moves: NDArray[np.int32], chances: NDArray[Any], inside: NDArray[np.bool_]
) -> Eliminated:
    """Remove the states that are `inside`. State s goes to `moves[s, x]` with `chances[s, x]`,
    which are floats or wide numbers."""
    return _eliminate(moves, np.asarray(chances, np.complex128), inside)


@compiled(inline="always")
def places(lists: NDArray[np.int32], state: int | np.int32) -> range:
    """Return the places in its pool of a state's list, from the `rows` or the `columns`."""
    start = lists[state, _START]
    return range(start, start + lists[state, _SIZE])


@uninterrupted
@compiled()
def _eliminate(moves: NDArray[np.int32], chances: Wides, inside: NDArray[np.bool_]) -> Eliminated:
    """Remove the states `inside` in sweeps, and record each one's links at its removal.

    Cheap states go first: each sweep takes those with few pairs of neighbours, and no two that
    are neighbours, or one state would gather links to all the rest. Only the first sweep takes
    neighbours, if their predecessors come before them and have short rows. That rolls up a window
    from its start, where taking every other position would tangle it.
    """
    rows, targets, outflows, leaks, indegrees = _successor_lists(moves, chances, inside)
    columns, origins = _predecessor_lists(rows, targets, indegrees)
    rows_end, columns_end = rows[:, _ROOM].sum(), columns[:, _ROOM].sum()
    remaining = np.flatnonzero(inside).astype(np.int32)
    order, ends = np.empty_like(remaining), np.zeros(len(remaining) + 1, np.int32)
    sources, inflows = np.empty(rows_end, np.int32), np.empty(rows_end, np.complex128)
    exits, alive = np.full(len(moves), ZERO), inside.copy()
    # `slots` has each target's place in the row that is being updated, and `touched` the last sweep
    # that removed a neighbour. `affordable` is the most pairs that a removal may join.
    slots = np.full(len(moves), -1, np.int32)
    touched = np.zeros(len(moves), np.int32)
    crowded = np.zeros(len(moves), np.bool_)
    removed = links = updates = sweep = 0
    affordable = 4
    while len(remaining):
        sweep += 1
        waiting = 0
        for pivot in remaining:
            width = rows[pivot, _SIZE]
            pairs = width * np.int64(indegrees[pivot])
            rolling = sweep == 1 and pairs <= _ROLLING_PAIRS and not crowded[pivot]
            if rolling:
                for entry in places(columns, pivot):
                    rolling &= origins[entry] < pivot
            if not rolling and (pairs > affordable or touched[pivot] == sweep):
                waiting += pairs <= affordable
                continue
            alive[pivot] = False
            leaving = leaks[pivot]
            for link in places(rows, pivot):
                leaving = plus(leaving, outflows[link])
                indegrees[targets[link]] -= 1
                touched[targets[link]] = sweep
            needed = links + indegrees[pivot]
            if needed > len(sources):
                sources = _grown(sources, needed)
                inflows = _grown(inflows, needed)

            for entry in places(columns, pivot):
                source = origins[entry]
                if not alive[source]:
                    continue
                touched[source] = sweep
                start, size = rows[source, _START], rows[source, _SIZE]
                if size - 1 + width > rows[source, _ROOM]:
                    room = (size + width) * 3 // 2
                    if rows_end + room > len(targets):
                        targets = _grown(targets, rows_end + room)
                        outflows = _grown(outflows, rows_end + room)
                    for place, link in enumerate(places(rows, source), rows_end):
                        targets[place] = targets[link]
                        outflows[place] = outflows[link]
                    start = rows[source, _START] = rows_end
                    rows[source, _ROOM] = room
                    rows_end += room

                # Take the link to the pivot out of the source's row...
                for link in places(rows, source):
                    slots[targets[link]] = link
                gap, end = slots[pivot], start + size - 1
                sources[links], inflows[links] = source, outflows[gap]
                targets[gap], outflows[gap] = targets[end], outflows[end]
                slots[targets[gap]] = gap
                share = over(inflows[links], leaving)
                # All that enters a pivot with no way out is lost to the other states.
                lost = times(share, leaks[pivot]) if leaving.real else inflows[links]
                leaks[source] = plus(leaks[source], lost)
                links += 1

                # ...and share it out over the pivot's successors.
                for link in places(rows, pivot):
                    target = targets[link]
                    flow, slot = times(share, outflows[link]), slots[target]
                    if start <= slot < end and targets[slot] == target:
                        outflows[slot] = plus(outflows[slot], flow)
                    elif target != source:
                        targets[end], outflows[end] = target, flow
                        end += 1
                        indegrees[target] += 1
                        if columns[target, _SIZE] == columns[target, _ROOM]:
                            room = 2 * indegrees[target] + 2
                            if columns_end + room > len(origins):
                                origins = _grown(origins, columns_end + room)
                            _repack(columns, target, origins, alive, columns_end, room)
                            columns_end += room
                        origins[places(columns, target).stop] = source
                        columns[target, _SIZE] += 1
                rows[source, _SIZE] = end - start
                updates += size + width
                if sweep == 1 and end - start > _SHORT_ROW:
                    for link in range(start, end):
                        crowded[targets[link]] = True

            if updates > MAX_UPDATES:
                raise InputError(_TOO_TANGLED)
            exits[pivot], order[removed] = leaving, pivot
            removed += 1
            ends[removed] = links
        left = remaining[alive[remaining]]
        # Costlier states are taken only once progress is slow, and not for lack of a turn.
        if len(left) > 0.95 * len(remaining) and 2 * waiting < len(left):
            affordable = min(affordable * 3 // 2, 1 << 60)
        remaining = left
    return Eliminated(order, exits, rows, targets, outflows, ends, sources, inflows)


@compiled()
def _successor_lists(
    moves: NDArray[np.int32], chances: Wides, inside: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], NDArray[np.int32], Wides, Wides, NDArray[np.int32]]:
    """List each state's links to other states inside, and its leak to those outside.

    Moves to the same target are added up, and moves that stay put are left out. Each list gets a
    little room to grow. The results are `rows`, its pools `targets` and `outflows`, the leaks, and
    each state's number of predecessors.

    The rows of `chances` repeat if they are fewer than the states. An entry may be a plain float or
    a wide number.
    """
    states, inputs = moves.shape
    rows = np.zeros((states, 3), np.int32)
    targets = np.empty(2 * (inputs + 2) * inside.sum(), np.int32)
    outflows = np.empty(len(targets), np.complex128)
    leaks, indegrees = np.full(states, ZERO), np.zeros(states, np.int32)
    start = 0
    for state in np.flatnonzero(inside):
        end = start
        for symbol in range(inputs):
            target = moves[state, symbol]
            chance = widen(chances[state % len(chances), symbol])
            if target == state or not chance.real:
                continue
            if not inside[target]:
                leaks[state] = plus(leaks[state], chance)
                continue
            link = start
            while link < end and targets[link] != target:
                link += 1
            if link == end:
                targets[end], outflows[end] = target, ZERO
                indegrees[target] += 1
                end += 1
            outflows[link] = plus(outflows[link], chance)
        room = max(end - start, 2) + 1
        rows[state] = start, end - start, room
        start += room
    return rows, targets, outflows, leaks, indegrees


@compiled()
def _predecessor_lists(
    rows: NDArray[np.int32], targets: NDArray[np.int32], indegrees: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Invert the lists of successors, and return `columns` with its pool of predecessors.

    Each list has room for two more, and the pool is twice as large as they need.
    """
    columns = np.zeros_like(rows)
    start = 0
    for state in range(len(rows)):
        columns[state] = start, 0, indegrees[state] + 2
        start += columns[state, _ROOM]
    origins = np.empty(2 * start, np.int32)
    for state in range(len(rows)):
        for link in places(rows, state):
            target = targets[link]
            origins[places(columns, target).stop] = state
            columns[target, _SIZE] += 1
    return columns, origins


@compiled()
def _repack(
    columns: NDArray[np.int32],
    state: int,
    origins: NDArray[np.int32],
    alive: NDArray[np.bool_],
    start: int,
    room: int,
) -> None:
    """Move a full list of predecessors to `start`, without those that are gone."""
    size = 0
    for entry in places(columns, state):
        if alive[origins[entry]]:
            origins[start + size] = origins[entry]
            size += 1
    columns[state] = start, size, room


@compiled()
def _grown(pool: NDArray[Any], least: int) -> NDArray[Any]:
    """Return a copy of `pool` with twice the `least` room needed, or refuse too many links."""
    if least > MAX_LINKS:
        raise InputError(_TOO_TANGLED)
    larger = np.empty(2 * least, pool.dtype)
    larger[: len(pool)] = pool
    return larger
