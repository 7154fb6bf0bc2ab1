"""Merges the states that no input can tell apart, by Hopcroft's partition refinement."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import TimedMachine
from fewbits.loops import compiled

AnyMachine = TypeVar("AnyMachine", bound=Machine)


def minimized(machine: AnyMachine) -> tuple[AnyMachine, NDArray[np.int32]]:
    """Return the least machine that decides alike from every state, and where each state went.

    The merged states are in the order of their first members.

    `edges` has all the moves from each state in one row, and each of its columns counts as a letter
    here. `merged` keeps one member of each block, and renumbers the targets of its moves.
    """
    moves = machine.edges
    # States begin in one block if they have the same decision, and beside a restarted timer also
    # the same period and restarts.
    marks: NDArray[Any] = machine.decisions
    if isinstance(machine, TimedMachine) and not machine.is_free:
        marks = np.column_stack([marks, machine.lengths, machine.by_column[2]])
    blocks = np.unique(marks, axis=0, return_inverse=True)[1].astype(np.int32)
    # An edge's key is its target and its letter, so that sorting lists the edges into each state.
    letters = moves.shape[1]
    keys = (moves * letters + np.arange(letters, dtype=np.int32)).ravel()
    sources = (keys.argsort() // letters).astype(np.int32)
    ends = np.bincount(keys + 1, minlength=len(keys) + 1).cumsum()
    sizes = np.bincount(blocks, minlength=len(blocks))
    _refine(blocks, blocks.argsort().astype(np.int32), sizes, sources, ends, letters)

    # The blocks are renumbered by the rank of their first members.
    first_members = np.unique(blocks, return_index=True)[1]
    kept = np.sort(first_members)
    merged = kept.searchsorted(first_members).astype(np.int32)[blocks]
    return machine.merged(kept, merged), merged


@compiled()
def _refine(
    blocks: NDArray[np.int32],
    members: NDArray[np.int32],
    sizes: NDArray[np.intp],
    sources: NDArray[np.int32],
    ends: NDArray[np.int64],
    letters: int,
) -> None:
    """Split `blocks` until each letter takes all of a block's states into one block.

    Block b is `members[first[b]:past[b]]`, with its `marked[b]` marked states in front, and begins
    with `sizes[b]` states. Each block splits the others once. A new block is the smaller half, so a
    state is in few of them.

    The states that a letter takes into target t are `sources[ends[k]:ends[k + 1]]`, where k is
    t·letters + letter. For each splitter and letter, those that lead into the splitter are marked,
    and a block that is marked only in part is cut in two.
    """
    count = blocks.max() + 1
    past = sizes.cumsum()
    first = past - sizes
    marked = np.zeros_like(blocks)
    places = np.empty_like(blocks)
    places[members] = np.arange(len(members))
    touched: list[int] = []
    splitter = 0
    while splitter < count:
        targets = members[first[splitter] : past[splitter]].copy()
        for letter in range(letters):
            for target in targets:
                key = target * letters + letter
                for edge in range(ends[key], ends[key + 1]):
                    state = sources[edge]
                    block = blocks[state]
                    if not marked[block]:
                        touched.append(block)
                    front = first[block] + marked[block]
                    other = members[front]
                    members[places[state]], members[front] = other, state
                    places[other], places[state] = places[state], front
                    marked[block] += 1
            while touched:
                block = touched.pop()
                cut, marked[block] = first[block] + marked[block], 0
                if cut == past[block]:
                    continue
                if cut - first[block] <= past[block] - cut:
                    first[count], past[count], first[block] = first[block], cut, cut
                else:
                    first[count], past[count], past[block] = cut, past[block], cut
                for place in range(first[count], past[count]):
                    blocks[members[place]] = count
                count += 1
        splitter += 1
