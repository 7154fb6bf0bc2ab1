"""Explicit-state reachability: a compiled breadth-first search through a circuit's states."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import MAX_MOVES
from fewbits.exact.paths import NEVER
from fewbits.loops import compiled
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import FIRST_LEAF, LANES, UNKNOWN, Circuit, Trits, evaluate
from fewbits.verify.extract.netlist import Bit

MAX_STATES = 1 << 22
MAX_STORED_BITS = 1 << 29
"""States times flip-flops. Each takes a byte."""


@dataclass(frozen=True, eq=False)
class Graph:
    """The reachable `states`, of which the first so many are the `starts`.

    A *letter* is one row of input values. `moves[state, letter]` is the next state, and
    `outputs[state, letter]` has the outputs before the clock's edge.

    `counter` has any registers that were set aside as a timer, even if added for a tick. With
    `start_matters`, a register without an initial value reaches the output. Each of its values
    then became a start, or if those are too many, the output is x for a while.
    """

    states: Trits
    starts: int
    moves: NDArray[np.int32]
    outputs: Trits
    _: KW_ONLY
    counter: Sequence[Bit] = ()
    start_matters: bool = False

    @property
    def shows_x(self) -> NDArray[np.bool_]:
        """For each state, whether an output can be x in it."""
        return np.asarray((self.outputs == UNKNOWN).any(axis=(1, 2)))


class UnknownOutputError(InputError):
    """An output is x while the registers hold `state`.

    If that `may_be_unset`, the x can come from a start value that was not tried.
    """

    def __init__(self, state: Trits, may_be_unset: bool = False) -> None:
        super().__init__("an output is x")
        self.state, self.may_be_unset = state, may_be_unset


class TooManyStatesError(InputError):
    """A search found more states than its `limit`. `obstacles` say why none were set aside."""

    def __init__(self, limit: int, *obstacles: str) -> None:
        excess = f"it has more than {limit:,} reachable states, which is the limit"
        super().__init__("; ".join([excess, *obstacles]))
        self.limit = limit


def explore(
    circuit: Circuit,
    starts: Trits,
    letters: Trits,
    most: int,
    *,
    keeps_x: bool = False,
    lifetime: int = NEVER,
) -> Graph:
    """Return all that the distinct states `starts` lead to, with one of `letters` each clock.

    It raises `TooManyStatesError` beyond `most` states, and unless it `keeps_x`,
    `UnknownOutputError` at an output that is x.

    With a `lifetime`, the odd letters are a timer's ticks. A state that was found so many clocks
    after a tick gets −1 for its other moves, so that a count cannot grow beyond its window.

    The arrays are made at their largest, and the compiled `_search` fills them. `states` has a
    spare row, into which each successor is written before it is known to be new.

    The limit is lower than `most` where the table of moves or the stored bits would be too many.
    """
    registers = circuit.state_bits
    limit = min(most, MAX_STATES, MAX_MOVES // len(letters), MAX_STORED_BITS // max(registers, 1))
    # The system hands out these pages only as they are written.
    states = np.empty((limit + 1, registers), np.uint8)
    moves = np.empty((limit, len(letters)), np.int32)
    outputs = np.empty((*moves.shape, len(circuit.roots) - registers), np.uint8)
    count, unknown = len(starts), -1
    if count <= limit:
        states[:count] = starts
        count, unknown = _search(
            circuit.gates,
            circuit.roots,
            np.ascontiguousarray(letters),
            count,
            keeps_x,
            lifetime,
            np.zeros(2 * len(states), np.int32),
            states,
            moves,
            outputs,
        )
    if unknown >= 0:
        raise UnknownOutputError(states[unknown].copy())
    if count > limit:
        raise TooManyStatesError(limit)
    return Graph(states[:count], len(starts), moves[:count], outputs[:count])


@compiled()
def _search(
    gates: NDArray[np.uint32],
    roots: NDArray[np.uint32],
    letters: Trits,
    count: int,
    keeps_x: bool,
    lifetime: int,
    slots: NDArray[np.int32],
    states: Trits,
    moves: NDArray[np.int32],
    outputs: Trits,
) -> tuple[int, int]:
    """Fill `moves`, `outputs` and `states`, whose first `count` rows are the starts.

    Return the number of states, and the state whose output is x or else -1. It stops early at such
    a state, or when `states` is full. It takes the next 64 edges of the queue, not one level at a
    time, so a long, thin graph is searched as quickly as a wide one.

    `states` is itself the queue, and an edge has the number state·letters + letter. The 64 edges
    are simulated at once. Each successor is written to the first free row, and stays there only if
    the hash table `slots` has no equal row. `evaluate` turns each row of `leaves` (state, then
    inputs) into one of `results` (next state, then outputs), with `may` as its scratch space.
    """
    registers, inputs = states.shape[1], letters.shape[1]
    ages = np.zeros(len(states), np.int32)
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
            state, letter = divmod(edge + lane, len(letters))
            for index in range(outputs.shape[2]):
                outputs[state, letter, index] = value = results[lane, registers + index]
                if value == UNKNOWN and not keeps_x:
                    return count, state
            age = 0 if letter % 2 else ages[state] + 1
            if age > lifetime:
                moves[state, letter] = -1
                continue
            for index in range(registers):
                states[count, index] = results[lane, index]
            moves[state, letter] = target = _first_copy(slots, states, count)
            ages[target] = age if target == count else min(age, ages[target])
            count += target == count
            if count == len(states):
                return count, -1
        edge += lanes
    return count, -1


@compiled()
def _first_copy(slots: NDArray[np.int32], states: Trits, state: int) -> int:
    """Return the first row of `states` that equals row `state`, and remember it if it is new.

    `slots` is a hash table with linear probing. Each entry is a row's number plus 1, or 0 if empty.
    """
    # A multiplicative hash. The factor is 2^64 over the golden ratio, and the shift mixes the high
    # bits into the low ones.
    digest = np.uint64(0)
    for index in range(states.shape[1]):
        digest = (digest + np.uint64(states[state, index])) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    slot = np.int64(digest % np.uint64(len(slots)))
    while slots[slot]:
        other = slots[slot] - 1
        for index in range(states.shape[1]):
            if states[other, index] != states[state, index]:
                break
        else:
            return int(other)
        slot = (slot + 1) % len(slots)
    slots[slot] = state + 1
    return state
