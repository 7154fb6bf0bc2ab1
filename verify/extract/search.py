"""Breadth-first search through a circuit's states."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import MAX_MOVES
from fewbits.loops import compiled
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import FIRST_LEAF, LANES, UNKNOWN, Circuit, Trits, evaluate

MAX_STATES = 1 << 22
MAX_STORED_BITS = 1 << 29
"""States times flip-flops. Each takes a byte."""

_COMPLETE, _TOO_MANY, _UNDEFINED = range(3)


@dataclass(frozen=True, eq=False)
class Graph:
    """`moves[state, letter]` and `outputs[state, letter]`, whose first states are the `starts`."""

    states: Trits
    starts: int
    moves: NDArray[np.int32]
    outputs: Trits


class UnknownOutputError(InputError):
    """An output is x while the registers hold `state`."""

    def __init__(self, state: Trits) -> None:
        super().__init__("an output is x")
        self.state = state


class TooManyStatesError(InputError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"it has more than {limit:,} reachable states, which is the limit")


def state_limit(registers: int, letters: int) -> int:
    return min(MAX_STATES, MAX_MOVES // letters, MAX_STORED_BITS // max(registers, 1))


def explore(circuit: Circuit, starts: Trits, letters: Trits, most: int = MAX_STATES) -> Graph:
    """All that the distinct states `starts` lead to, with one of `letters` as input each clock."""
    registers = len(circuit.registers)
    limit = min(most, state_limit(registers, len(letters)))
    # The system hands out these pages only as they are written.
    states = np.empty((limit + 1, registers), np.uint8)
    moves = np.empty(limit * len(letters), np.int32)
    outputs = np.empty((len(moves), len(circuit.roots) - registers), np.uint8)
    outcome = _TOO_MANY
    if len(starts) <= limit:
        states[: len(starts)] = starts
        letters = np.ascontiguousarray(letters)
        outcome, count = _search(
            circuit.gates, circuit.roots, letters, len(starts), states, moves, outputs
        )
    if outcome == _TOO_MANY:
        raise TooManyStatesError(limit)
    if outcome == _UNDEFINED:
        raise UnknownOutputError(states[count].copy())
    edges = count * len(letters)
    return Graph(
        states[:count],
        len(starts),
        moves[:edges].reshape(count, len(letters)),
        outputs[:edges].reshape(count, len(letters), -1),
    )


@compiled()
def _search(
    gates: NDArray[np.uint32],
    roots: NDArray[np.uint32],
    letters: Trits,
    count: int,
    states: Trits,
    moves: NDArray[np.int32],
    outputs: Trits,
) -> tuple[int, int]:
    """The outcome, and the number of states or the state whose output is unknown.

    It takes the next 64 edges of the queue, not one level at a time, so depth costs nothing.
    """
    registers, inputs = states.shape[1], letters.shape[1]
    slots = np.zeros(2 * MAX_STATES, np.int32)
    for state in range(count):
        _first_copy(slots, states, state)
    leaves = np.empty((LANES, registers + inputs), np.uint8)
    results = np.empty((LANES, len(roots)), np.uint8)
    may = np.empty(2 * (FIRST_LEAF + registers + inputs + len(gates)), np.uint64)
    edge = 0
    while edge < count * len(letters):
        lanes = min(LANES, count * len(letters) - edge)
        for lane in range(lanes):
            state, letter = divmod(edge + lane, len(letters))
            for index in range(registers):
                leaves[lane, index] = states[state, index]
            for index in range(inputs):
                leaves[lane, registers + index] = letters[letter, index]
        evaluate(gates, roots, leaves[:lanes], results, may)
        for lane in range(lanes):
            for index in range(outputs.shape[1]):
                outputs[edge, index] = results[lane, registers + index]
                if outputs[edge, index] == UNKNOWN:
                    return _UNDEFINED, edge // len(letters)
            for index in range(registers):
                states[count, index] = results[lane, index]
            moves[edge] = _first_copy(slots, states, count)
            count += moves[edge] == count
            if count == len(states):
                return _TOO_MANY, count
            edge += 1
    return _COMPLETE, count


@compiled()
def _first_copy(slots: NDArray[np.int32], states: Trits, state: int) -> int:
    """The first row of `states` that equals row `state`. `slots` is a hash table of rows plus 1."""
    digest = np.uint64(0)
    for index in range(states.shape[1]):
        digest = (digest + np.uint64(states[state, index])) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    slot = np.int64(digest % np.uint64(2 * MAX_STATES))
    while slots[slot]:
        other, index = slots[slot] - 1, 0
        while index < states.shape[1] and states[other, index] == states[state, index]:
            index += 1
        if index == states.shape[1]:
            return int(other)
        slot = (slot + 1) % (2 * MAX_STATES)
    slots[slot] = state + 1
    return state
