"""AND gates and inverters between registers, evaluated in three-valued logic, 64 cases at once.

A *literal* is twice the number of a node, plus one if inverted. For each literal the evaluator
keeps whether it *may* be true, so an unknown node is one whose literals both may. What comes out
known holds whatever the unknowns are. The nodes are 0, x, the registers, the inputs and the gates.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.loops import compiled
from fewbits.verify.extract.netlist import Bit

Trits = NDArray[np.uint8]
"""Bit 0 of each says that it may be one, and bit 1 that it may be zero."""

ONE, ZERO, UNKNOWN = 1, 2, 3
FALSE, TRUE, UNDEFINED = 0, 1, 2
FIRST_LEAF = 2
LANES = 64


def trits(values: ArrayLike, width: int) -> Trits:
    """The bits of each value along a new last axis, the least significant first."""
    bits = np.asarray(values, object)[..., np.newaxis] >> np.arange(width).astype(object) & 1
    return np.where(bits, ONE, ZERO).astype(np.uint8)


def all_codes(width: int) -> Trits:
    """`trits(range(2**width), width)`, quickly."""
    bits = np.indices((2,) * width, np.uint8).reshape(width, 1 << width)[::-1].T
    return np.ascontiguousarray(ZERO - bits)


def numbers(values: Trits) -> NDArray[np.int64]:
    """The inverse of `trits`, for known values."""
    result = np.zeros(values.shape[:-1], np.int64)
    for position in range(values.shape[-1]):
        result[values[..., position] == ONE] += 1 << position
    return result


def distinct(rows: Trits) -> tuple[Trits, NDArray[np.intp]]:
    """Give the different `rows` as they first come, and the place of each row among them."""
    padded = np.pad(rows, ((0, 0), (0, 1)))  # a circuit may have no register at all
    keys = np.ascontiguousarray(padded).view(f"V{padded.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows[np.sort(firsts)], np.argsort(np.argsort(firsts))[places]


def behind(
    literals: Iterable[int], feeds: Mapping[int, Iterable[int]], ends: Container[int] = ()
) -> set[int]:
    """The nodes of `literals` and of all that `feeds` them, as far back as `ends`."""
    found, pending = set(), list(literals)
    while pending:
        if (node := pending.pop() >> 1) not in found:
            found.add(node)
            pending += () if node in ends else feeds.get(node, ())
    return found


@dataclass(frozen=True, eq=False)
class Circuit:
    """`gates` has two literals for each gate, and `roots` those of the next state and outputs."""

    registers: tuple[Bit, ...]
    inputs: int
    gates: NDArray[np.uint32]
    roots: NDArray[np.uint32]
    initial: Trits

    @property
    def first_gate(self) -> int:
        return FIRST_LEAF + len(self.registers) + self.inputs

    def step(self, states: Trits, inputs: Trits) -> tuple[Trits, Trits]:
        """The next states, and the outputs before the clock. A single row serves for all rows."""
        states, inputs = np.atleast_2d(states, inputs)
        cases = max(len(states), len(inputs))
        leaves = np.hstack([np.broadcast_to(x, (cases, x.shape[1])) for x in (states, inputs)])
        results = np.empty((cases, len(self.roots)), np.uint8)
        _evaluate_all(self.gates, self.roots, np.ascontiguousarray(leaves), results)
        return results[:, : len(self.registers)], results[:, len(self.registers) :]

    @cached_property
    def dependencies(self) -> NDArray[np.object_]:
        """For each node, a mask of the registers, then inputs, that feed it within a clock."""
        masks = [0] * FIRST_LEAF + [1 << leaf for leaf in range(self.first_gate - FIRST_LEAF)]
        for left, right in (self.gates >> 1).tolist():
            masks.append(masks[left] | masks[right])
        return np.array(masks, object)

    def places_of(self, registers: Iterable[Bit]) -> list[int]:
        """Give the place in the state of each of `registers`."""
        places = {bit: place for place, bit in enumerate(self.registers)}
        return [places[bit] for bit in registers]

    def constants(self, inputs: Trits) -> Trits:
        """Give the initial value of each register that `inputs` never move, and x for the rest."""
        values = self.initial
        while not np.array_equal(wider := values | self.step(values, inputs)[0][0], values):
            values = wider
        return values

    def support(self, root: int) -> list[int]:
        """The registers that feed `roots[root]` within one clock."""
        mask = self.dependencies[self.roots[root] >> 1]
        return [index for index in range(len(self.registers)) if mask >> index & 1]


@compiled()
def evaluate(
    gates: NDArray[np.uint32],
    roots: NDArray[np.uint32],
    leaves: Trits,
    results: Trits,
    may: NDArray[Any],
) -> None:
    """Fill a row of `results` for each of up to 64 rows of `leaves`. `may` is scratch space."""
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
    may = np.empty(2 * (FIRST_LEAF + leaves.shape[1] + len(gates)), np.uint64)
    for first in range(0, len(leaves), LANES):
        evaluate(gates, roots, leaves[first : first + LANES], results[first : first + LANES], may)
