"""A synchronous circuit as an and-inverter graph, simulated in three-valued logic.

The nodes are numbered in this order: the constants 0 and x, the *leaves* (registers, then inputs),
and the AND gates. As in the AIGER format, a *literal* is twice the number of a node, plus one if it
is inverted.

The simulation is dual-rail and bit-parallel. For each literal it keeps whether that *may* be true,
so an unknown node is one whose two literals both may. A result that comes out known holds whatever
the unknowns are.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.loops import compiled
from fewbits.verify.extract.graphs import reachable
from fewbits.verify.extract.netlist import Bit

Trits = NDArray[np.uint8]
"""Values of three-valued logic. Bit 0 says that one may be 1, and bit 1 that it may be 0."""

ONE, ZERO, UNKNOWN = 1, 2, 3  # the trits
FALSE, TRUE, UNDEFINED = 0, 1, 2  # the literals of the constants 0, 1 and x
FIRST_LEAF = 2  # the node of the first register
LANES = 64  # the cases that are evaluated at once, one in each bit of a machine word


def trits(values: ArrayLike, width: int) -> Trits:
    """Return the `width` bits of each value along a new last axis, the least significant first."""
    bits = np.asarray(values, object)[..., np.newaxis] >> np.arange(width).astype(object) & 1
    return np.where(bits, ONE, ZERO).astype(np.uint8)


def all_codes(width: int) -> Trits:
    """Return every value of `width` bits, as `trits(range(2**width), width)` does more slowly."""
    bits = np.indices((2,) * width, np.uint8).reshape(width, 1 << width)[::-1].T
    # ZERO − 1 is ONE.
    return np.ascontiguousarray(ZERO - bits)


def numbers(values: Trits) -> NDArray[np.int64]:
    """Return the number in the last axis of `values`, which must be known. This undoes `trits`."""
    return np.asarray((values == ONE) @ (1 << np.arange(values.shape[-1])))


def distinct(rows: Trits) -> tuple[Trits, NDArray[np.intp]]:
    """Return the different `rows` in their first order, and the position of each row among them."""
    seen: dict[bytes, int] = {}
    places = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    _, firsts = np.unique(places, return_index=True)
    return rows[firsts], places


def behind(
    literals: Iterable[int], feeds: Mapping[int, Iterable[int]], ends: Container[int] = ()
) -> set[int]:
    """Return the nodes in the fan-in cone of `literals`, as far back as the nodes `ends`.

    `feeds` has the literals that each node reads.
    """

    def operands(node: int) -> list[int]:
        return [] if node in ends else [literal >> 1 for literal in feeds.get(node, ())]

    return set(reachable((literal >> 1 for literal in literals), operands))


@dataclass(frozen=True, eq=False)
class Circuit:
    """An and-inverter graph between registers on one clock.

    `registers` has the net of each bit of the state, and `initial` its value at the start. `gates`
    has the two literals that each gate reads, in topological order. `roots` has the literals of the
    next state, and then those of the outputs.
    """

    registers: tuple[Bit, ...]
    inputs: int
    gates: NDArray[np.uint32]
    roots: NDArray[np.uint32]
    initial: Trits

    @cached_property
    def state_bits(self) -> int:
        """The number of registers, which come first among both the leaves and the roots."""
        return len(self.registers)

    @property
    def first_gate(self) -> int:
        """The node of the first gate, which follows the leaves."""
        return FIRST_LEAF + self.state_bits + self.inputs

    def step(self, states: Trits, inputs: ArrayLike) -> tuple[Trits, Trits]:
        """Simulate one clock, and return the next states and the outputs before the edge.

        Each row of `states` and `inputs` is one case. A single row serves for all cases, and a
        single trit for all inputs.
        """
        states, inputs = np.atleast_2d(states, inputs)
        count = self.state_bits
        leaves = np.empty((max(len(states), len(inputs)), count + self.inputs), np.uint8)
        leaves[:, :count], leaves[:, count:] = states, inputs
        results = np.empty((len(leaves), len(self.roots)), np.uint8)
        _evaluate_all(self.gates, self.roots, leaves, results)
        return results[:, :count], results[:, count:]

    @cached_property
    def dependencies(self) -> NDArray[np.object_]:
        """For each node, a bit mask of the leaves that feed it within one clock."""
        masks = [0] * FIRST_LEAF + [1 << leaf for leaf in range(self.first_gate - FIRST_LEAF)]
        for left, right in (self.gates >> 1).tolist():
            masks.append(masks[left] | masks[right])
        return np.array(masks, object)

    @cached_property
    def reads(self) -> NDArray[np.object_]:
        """For each root, a bit mask of the leaves that feed it within one clock."""
        return self.dependencies.take(self.roots >> 1)

    @property
    def inputs_behind_outputs(self) -> int:
        """A mask of the inputs that reach some output within a clock."""
        return int(np.bitwise_or.reduce(self.reads[self.state_bits :])) >> self.state_bits

    def places_of(self, registers: Iterable[Bit]) -> list[int]:
        """Return the position in the state of each of `registers`."""
        return list(map(self.registers.index, registers))

    def among(self, bits: Container[Bit]) -> NDArray[np.bool_]:
        """Tell for each register whether it is one of `bits`."""
        return np.array([bit in bits for bit in self.registers], bool)

    def constants(self, values: Trits, *inputs: ArrayLike) -> Trits:
        """Return the state `values`, with x for each register that the `inputs` can ever change.

        It steps the circuit through those rows, one for each clock, and joins the result to the
        values so far, until nothing changes. The OR of two different trits is x.
        """
        while True:
            later = values
            for row in inputs:
                later = self.step(later, row)[0][0]
            if np.array_equal(values | later, values):
                return values
            values = values | later

    def support(self, root: int) -> list[int]:
        """Return the positions of the registers that feed `roots[root]` within one clock."""
        mask = self.reads[root]
        return [index for index in range(self.state_bits) if mask >> index & 1]


@compiled()
def evaluate(
    gates: NDArray[np.uint32],
    roots: NDArray[np.uint32],
    leaves: Trits,
    results: Trits,
    may: NDArray[Any],
) -> None:
    """Fill a row of `results` with the `roots` for each of up to 64 rows of `leaves`.

    `may` is scratch space. It has a word for each literal, with a bit for each row.

    The leaves are packed into those words, one for "may be 1" and one for "may be 0". An AND gate
    may be 1 if both operands may, and may be 0 if either may. The roots are then unpacked into
    trits.
    """
    one = np.uint64(1)
    may[FALSE] = 0
    may[TRUE] = may[UNDEFINED] = may[UNDEFINED + 1] = ~np.uint64(0)
    literal = 2 * FIRST_LEAF
    for leaf in range(leaves.shape[1]):
        high = low = np.uint64(0)
        for lane in range(len(leaves)):
            trit = np.uint64(leaves[lane, leaf])
            high |= (trit & one) << np.uint64(lane)
            low |= (trit >> one) << np.uint64(lane)
        may[literal], may[literal + 1] = high, low
        literal += 2
    for gate in range(len(gates)):
        left, right = np.uint64(gates[gate, 0]), np.uint64(gates[gate, 1])
        output = np.uint64(literal + 2 * gate)
        may[output] = may[left] & may[right]
        may[output + one] = may[left ^ one] | may[right ^ one]
    for root in range(len(roots)):
        high, low = may[roots[root]], may[roots[root] ^ 1]
        for lane in range(len(leaves)):
            results[lane, root] = (high & one) | (low & one) << one
            high, low = high >> one, low >> one


@compiled()
def _evaluate_all(
    gates: NDArray[np.uint32], roots: NDArray[np.uint32], leaves: Trits, results: Trits
) -> None:
    """Do what `evaluate` does for any number of rows."""
    may = np.empty(2 * (FIRST_LEAF + leaves.shape[1] + len(gates)), np.uint64)
    for first in range(0, len(leaves), LANES):
        evaluate(gates, roots, leaves[first : first + LANES], results[first : first + LANES], may)
