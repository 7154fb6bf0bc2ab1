"""Builds and-inverter graphs, and derives one circuit from another.

A derived circuit has some inputs held, a strobe added, or a stage of its pipeline taken off. Its
`initial` is the state that it starts from, which need not be that of power-up.

A circuit's nodes are the constants 0 and x, its *leaves* (registers, then inputs), and its gates.
`literal ^ 1` is a literal's inverse, and `literal >> 1` its node. The `roots` are the next state
and then the outputs. `dependencies` has for each node a mask of the leaves that feed it, with the
registers in the low bits, and `reads` has that of each root.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, compress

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
    trits,
)
from fewbits.verify.extract.netlist import Bit

CONSTANTS = {ZERO: FALSE, ONE: TRUE}
"""The literal of each known trit."""


class Builder:
    """Builds a `Circuit` gate by gate, with constant folding and structural hashing.

    Its state has the nets `bits`. `registers` and `inputs` list the literals of its leaves.
    """

    def __init__(self, bits: Sequence[Bit], inputs: int) -> None:
        leaves = [2 * (FIRST_LEAF + leaf) for leaf in range(len(bits) + inputs)]
        self.registers, self.inputs = leaves[: len(bits)], leaves[len(bits) :]
        self._bits, self._first_gate = bits, FIRST_LEAF + len(leaves)
        self._made: dict[tuple[int, int], int] = {}

    @property
    def gates(self) -> dict[int, tuple[int, ...]]:
        """The two literals that each gate reads, by its node."""
        return dict(enumerate(self._made, self._first_gate))

    def both(self, left: int, right: int) -> int:
        """Return the literal of `left` AND `right`.

        The constants have the lowest literals, so after sorting only `left` can be 0 or 1. A pair
        that has been seen before gets the same gate.
        """
        left, right = sorted((left, right))
        # A literal and its inverse do not fold: one node stands for every x, and those may differ.
        if left in (FALSE, TRUE, right):
            return FALSE if left == FALSE else right
        return self._made.setdefault((left, right), 2 * (self._first_gate + len(self._made)))

    def either(self, left: int, right: int) -> int:
        """Return the literal of `left` OR `right`."""
        return self.both(left ^ 1, right ^ 1) ^ 1

    def choose(self, low: int, high: int, select: int) -> int:
        """Return the literal of a multiplexer, which gives `high` where `select` is 1."""
        if low == high:
            return low
        return self.either(self.both(select ^ 1, low), self.both(select, high))

    def blend(self, low: int, high: int, select: int) -> int:
        """Do as `choose`, with a result that is known if both sides agree, though `select` is x."""
        return self.either(self.choose(low, high, select), self.both(low, high))

    def copy(
        self, circuit: Circuit, leaves: Iterable[int], cut: Iterable[tuple[int, int]] = ()
    ) -> list[int]:
        """Add the gates of `circuit` on the literals `leaves`, and return those of its roots.

        `cut` pairs some nodes of `circuit` with the literals that take their place.
        """
        literals = dict(enumerate([FALSE, UNDEFINED, *leaves])) | dict(cut)
        for node, (left, right) in enumerate(circuit.gates.tolist(), circuit.first_gate):
            operands = literals[left >> 1] ^ left & 1, literals[right >> 1] ^ right & 1
            literals.setdefault(node, self.both(*operands))
        return [literals[root >> 1] ^ root & 1 for root in circuit.roots.tolist()]

    def circuit(self, roots: Sequence[int], initial: Trits, keep: int = 0) -> Circuit:
        """Return the circuit whose next state and outputs are `roots`.

        It has the first `keep` registers, and only what can affect those or the outputs.

        It searches back from those, through gates and from each register to its next value. The
        nodes that are found keep their order, and are numbered without holes.
        """
        count, gates = len(self.registers), self.gates
        feeds = gates | {FIRST_LEAF + index: (root,) for index, root in enumerate(roots[:count])}
        needed = behind([*self.registers[:keep], *self.inputs, *roots[count:]], feeds)
        kept = [index for index in range(count) if FIRST_LEAF + index in needed]
        nodes = sorted({0, 1, *needed})
        is_literal_kept = np.bincount(nodes).repeat(2)
        renumbered = is_literal_kept.cumsum(dtype=np.uint32) - 1  # by the old literal
        operands = np.array([gates[node] for node in nodes if node in gates], int).reshape(-1, 2)
        return Circuit(
            registers=tuple(self._bits[index] for index in kept),
            inputs=len(self.inputs),
            gates=renumbered[operands],
            roots=renumbered[[*(roots[index] for index in kept), *roots[count:]]],
            initial=initial[kept],
        )


def without_constants(circuit: Circuit, held: Collection[int] = ()) -> Circuit:
    """Return `circuit` less the registers that never change, with its first inputs `held`.

    The held inputs, and the registers that a three-valued simulation shows never to change, are
    replaced by constants. Copying the circuit then folds those away.
    """
    builder = Builder(circuit.registers, circuit.inputs - len(held))
    constants = circuit.constants(circuit.initial, [*held, *[UNKNOWN] * len(builder.inputs)])
    # `constants` is x for a register that can change, and `get` then falls back on its literal.
    registers = map(CONSTANTS.get, constants, builder.registers)
    leaves = [*registers, *(CONSTANTS[level] for level in held), *builder.inputs]
    return builder.circuit(builder.copy(circuit, leaves), circuit.initial)


def with_strobe(circuit: Circuit, timer: Sequence[Bit], period: int, inverted: bool) -> Circuit:
    """Return `circuit` with its last input driven by a counter, whose new registers are `timer`.

    That input is high on the last clock of each `period`, or low if `inverted`.
    """
    builder, own = Builder((*circuit.registers, *timer), circuit.inputs - 1), circuit.state_bits
    count = builder.registers[own:]
    # Counting up from 0, the first value that has all the ones of period − 1 is that value.
    is_last = reduce(builder.both, compress(count, trits(period - 1, len(timer)) == ONE), TRUE)
    carries = accumulate(count, builder.both, initial=TRUE)
    next_count = [
        builder.both(builder.choose(bit, bit ^ 1, carry), is_last ^ 1)
        for bit, carry in zip(count, carries, strict=False)
    ]
    roots = builder.copy(circuit, [*builder.registers[:own], *builder.inputs, is_last ^ inverted])
    # The timer's next state goes after that of the other registers, and before the outputs.
    roots[own:own] = next_count
    return builder.circuit(roots, np.append(circuit.initial, trits(0, len(timer))))


def without_first_stage(circuit: Circuit) -> Circuit | None:
    """Retime `circuit` to remove the first stage of its input pipeline, so it runs a clock ahead.

    Return None unless the inputs feed only registers that depend on nothing else.

    Those registers are the stage. Whatever read one of them reads its next value instead, and the
    initial state moves on by one clock.
    """
    count, masks = circuit.state_bits, circuit.reads
    stage = [index for index, mask in enumerate(masks) if mask >> count]
    # Give up if an output reads an input, or if a register of the stage also reads a register.
    if not stage or stage[-1] >= count or any(masks[stage] % (1 << count)):
        return None
    builder = Builder(circuit.registers, circuit.inputs)
    leaves = builder.registers + builder.inputs
    next_state = builder.copy(circuit, leaves)
    for index in stage:
        leaves[index] = next_state[index]
    (ahead,), _ = circuit.step(circuit.initial, UNKNOWN)
    return without_constants(builder.circuit(builder.copy(circuit, leaves), ahead))


def at_the_front(circuit: Circuit) -> tuple[Circuit, Circuit]:
    """Cut `circuit` in two: the logic of the inputs alone, and the rest, which that one drives.

    The first has an output for each input of the second. It keeps the registers, but reads none,
    and their next values are 0. The second has the same registers too.

    A node is in front if it depends on some input and on no register. The cut is those of them that
    a later gate or a root reads.
    """
    count, masks = circuit.state_bits, circuit.dependencies
    is_front = (masks > 0) & (masks % (1 << count) == 0)
    later_gates = circuit.gates[~is_front[circuit.first_gate :]]
    read = np.unique(np.append(later_gates, circuit.roots) >> 1)
    cut = read[is_front[read]]
    front = replace(circuit, roots=np.pad(2 * cut, (count, 0)))
    rest = Builder(circuit.registers, len(cut))
    leaves = rest.registers + [FALSE] * circuit.inputs
    copied = rest.copy(circuit, leaves, zip(cut.tolist(), rest.inputs, strict=True))
    return front, rest.circuit(copied, circuit.initial)
