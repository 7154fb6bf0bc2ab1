"""Circuits made from others: with inputs held, a strobe added, or a pipeline taken off.

A circuit's `initial` is here the state that it starts from.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fewbits.verify.extract.circuit import (
    FALSE,
    FIRST_LEAF,
    ONE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    ZERO,
    Circuit,
    Trits,
    behind,
)
from fewbits.verify.extract.netlist import Bit

CONSTANTS = {ZERO: FALSE, ONE: TRUE}


class Builder:
    """Makes gates between `registers` and `inputs`, which are lists of their literals."""

    def __init__(self, bits: Sequence[Bit], inputs: int) -> None:
        leaves = [2 * (FIRST_LEAF + leaf) for leaf in range(len(bits) + inputs)]
        self.registers, self.inputs = leaves[: len(bits)], leaves[len(bits) :]
        self._bits, self._first_gate = bits, FIRST_LEAF + len(leaves)
        self._made: dict[tuple[int, int], int] = {}

    def both(self, left: int, right: int) -> int:
        left, right = sorted((left, right))
        if left in (FALSE, TRUE, right):
            return FALSE if left == FALSE else right
        return self._made.setdefault((left, right), 2 * (self._first_gate + len(self._made)))

    def copy(self, circuit: Circuit, leaves: Iterable[int]) -> list[int]:
        """The roots of `circuit`, if its registers and inputs are the literals `leaves`."""
        literals = [FALSE, UNDEFINED, *leaves]
        for left, right in circuit.gates.tolist():
            operands = literals[left >> 1] ^ left & 1, literals[right >> 1] ^ right & 1
            literals.append(self.both(*operands))
        return [literals[root >> 1] ^ root & 1 for root in circuit.roots.tolist()]

    def circuit(self, roots: Sequence[int], initial: Trits) -> Circuit:
        """With only the registers and gates that can affect the outputs among `roots`."""
        count, gates = len(self.registers), dict(enumerate(self._made, self._first_gate))
        feeds = gates | {FIRST_LEAF + index: (root,) for index, root in enumerate(roots[:count])}
        needed = behind(roots[count:], feeds)
        kept = [index for index in range(count) if FIRST_LEAF + index in needed]
        nodes = sorted({0, 1, *needed, *(literal >> 1 for literal in self.inputs)})
        places = np.zeros(2 * nodes[-1] + 2, np.uint32)
        places.reshape(-1, 2)[nodes] = np.arange(2 * len(nodes)).reshape(-1, 2)
        operands = np.array([gates[node] for node in nodes if node in gates], int).reshape(-1, 2)
        return Circuit(
            registers=tuple(self._bits[index] for index in kept),
            inputs=len(self.inputs),
            gates=places[operands],
            roots=places[[*(roots[index] for index in kept), *roots[count:]]],
            initial=initial[kept],
        )


def holding(circuit: Circuit, levels: Trits) -> Circuit:
    """With its first inputs held at `levels`."""
    builder = Builder(circuit.registers, circuit.inputs - len(levels))
    held = (CONSTANTS[level] for level in levels)
    roots = builder.copy(circuit, [*builder.registers, *held, *builder.inputs])
    return without_constants(builder.circuit(roots, circuit.initial))


def with_strobe(circuit: Circuit, timer: Sequence[Bit], period: int, inverted: bool) -> Circuit:
    """With its last input driven by the new registers `timer`: high on the last clock of each
    `period`, or low if `inverted`."""
    builder = Builder((*circuit.registers, *timer), circuit.inputs - 1)
    own, counter = np.split(np.array(builder.registers), [len(circuit.registers)])
    due, carry, counted = TRUE, TRUE, []
    for place, bit in enumerate(counter.tolist()):
        due = builder.both(due, bit if period - 1 >> place & 1 else TRUE)
    for bit in counter.tolist():
        neither, carry = builder.both(bit ^ 1, carry ^ 1), builder.both(bit, carry)
        counted.append(builder.both(builder.both(neither ^ 1, carry ^ 1), due ^ 1))
    roots = builder.copy(circuit, [*own.tolist(), *builder.inputs, due ^ inverted])
    initial = np.concatenate([circuit.initial, np.full(len(timer), ZERO, np.uint8)])
    return builder.circuit([*roots[: len(own)], *counted, *roots[len(own) :]], initial)


def without_first_stage(circuit: Circuit) -> Circuit | None:
    """The same circuit a clock ahead, if its inputs only fill a stage of a pipeline."""
    count = len(circuit.registers)
    masks = circuit.dependencies[circuit.roots >> 1]
    stage = [index for index, mask in enumerate(masks) if mask >> count]
    if not stage or stage[-1] >= count or any(masks[index] % (1 << count) for index in stage):
        return None
    builder = Builder(circuit.registers, circuit.inputs)
    filled = builder.copy(circuit, [*builder.registers, *builder.inputs])
    leaves = [
        filled[index] if index in stage else own for index, own in enumerate(builder.registers)
    ]
    (ahead,), _ = circuit.step(circuit.initial, np.full(circuit.inputs, UNKNOWN, np.uint8))
    roots = builder.copy(circuit, [*leaves, *builder.inputs])
    return without_constants(builder.circuit(roots, ahead))


def at_the_front(circuit: Circuit) -> tuple[Circuit, Circuit]:
    """Two circuits: the logic of the inputs alone, and the rest, which that one drives."""
    count, masks = len(circuit.registers), circuit.dependencies
    is_front = (masks > 0) & (masks % (1 << count) == 0)
    later_gates = circuit.gates[~is_front[circuit.first_gate :]]
    read = np.unique(np.concatenate([later_gates.ravel(), circuit.roots]) >> 1)
    heard = read[is_front[read]].astype(np.uint32)

    builder = Builder((), circuit.inputs)
    outputs = builder.copy(replace(circuit, roots=2 * heard), [FALSE] * count + builder.inputs)
    front = builder.circuit(outputs, circuit.initial[:0])

    # The nodes that are heard become inputs after the old ones, and the gates move up past them.
    first = circuit.first_gate
    nodes = np.arange(len(masks), dtype=np.uint32)
    nodes[first:] += len(heard)
    nodes[heard] = first + np.arange(len(heard))
    gates, roots = (2 * nodes[each >> 1] + (each & 1) for each in (circuit.gates, circuit.roots))
    builder = Builder(circuit.registers, len(heard))
    leaves = [*builder.registers, *[FALSE] * circuit.inputs, *builder.inputs]
    rest = builder.copy(replace(circuit, gates=gates, roots=roots), leaves)
    return front, builder.circuit(rest, circuit.initial)


def without_constants(circuit: Circuit) -> Circuit:
    """Without the registers that no input moves from their start."""
    values = circuit.constants(np.full(circuit.inputs, UNKNOWN, np.uint8))
    builder = Builder(circuit.registers, circuit.inputs)
    leaves = map(CONSTANTS.get, values, builder.registers)
    return builder.circuit(builder.copy(circuit, [*leaves, *builder.inputs]), circuit.initial)
