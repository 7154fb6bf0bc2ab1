"""Lowers a netlist to the and-inverter graph behind some of its nets.

The result is synchronous: it takes one step for each clock. Logic that such steps cannot describe
is refused, such as a second clock, a combinational loop, or a latch whose value depends on delays.

A `Builder` makes the graph. In a literal, the lowest bit says that it is inverted, and the rest is
its node.

A netlist's flip-flop takes `data` on its clock's edge, and holds `loaded` while its asynchronous
`load` is 1. A latch is one with only that load, which is its gate. `faults` says why a net cannot
be analyzed. `cone(roots, leaves)` has the nets behind `roots`, as far back as `leaves`, and
`Builder.choose(low, high, select)` is a multiplexer.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import (
    FALSE,
    ONE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    ZERO,
    Circuit,
    behind,
)
from fewbits.verify.extract.netlist import Bit, FlipFlop, Netlist
from fewbits.verify.extract.rewiring import CONSTANTS, Builder

_CONSTANTS: dict[Bit, int] = {"0": FALSE, "1": TRUE, "x": UNDEFINED, "z": UNDEFINED}
_TRITS: dict[object, int] = {"0": ZERO, "1": ONE, False: ZERO, True: ONE, None: UNKNOWN}
_GATES: dict[str, Callable[..., int]] = {
    "$buf": lambda builder, a: a,
    "$_BUF_": lambda builder, a: a,
    "$_NOT_": lambda builder, a: a ^ 1,
    "$_AND_": Builder.both,
    "$_OR_": Builder.either,
    "$_XOR_": lambda builder, a, b: builder.choose(a, a ^ 1, b),
    "$_XNOR_": lambda builder, a, b: builder.choose(a ^ 1, a, b),
    "$_MUX_": Builder.choose,
}


def lower(
    netlist: Netlist,
    *,
    clock: Bit | None,
    inputs: Sequence[Bit],
    outputs: Sequence[Bit],
    ties: Mapping[Bit, int] = {},
    registers: Sequence[Bit] = (),
    reset: Mapping[Bit, int] = {},
) -> Circuit:
    """Return the circuit that drives `outputs` and `registers`, with the nets `ties` held at 0 or
    1.

    Any net can be one of `inputs`. Whatever cannot affect the result is left out, faults too. That
    includes a path behind a register that never changes once `reset` has had its levels.

    The `registers` come first in the state, and stay even if no output reads them. `clock` is None
    for a module without that port.
    """
    build = partial(_Logic, netlist, clock, inputs, outputs, registers)
    logic = build(ties)
    if logic.foreign:
        in_reset = [_TRITS[reset.get(bit)] for bit in inputs]
        logic = build({**ties, **_constant_registers(logic.circuit, in_reset)})
    _require_driven(netlist, logic.foreign, clock)
    stored = logic.circuit.registers
    for latch in _latches(netlist, stored):
        # Registers change together, once a clock, but an input may change at any time.
        for source in logic.inputs_of_latch(netlist.flip_flops[latch]):
            name = netlist.names.get(netlist.origin(source), "an input")
            raise InputError(
                f"{netlist.describe(latch)} is a latch that {name} reaches directly, so what it "
                "holds depends on delays; give it a value in every branch, or a clock"
            )
    edges = {logic.edges[bit]: bit for bit in stored if not netlist.flip_flops[bit].is_latch}
    if len(edges) > 1:
        first, second = map(netlist.describe, edges.values())
        raise InputError(
            f"{first} and {second} are on opposite edges of the clock; "
            "cut the module after the crossing"
        )
    return logic.circuit


def _constant_registers(circuit: Circuit, in_reset: list[int]) -> dict[Bit, int]:
    """Return the level of each register that no input moves, after the inputs `in_reset`."""
    state = circuit.initial
    for _ in circuit.registers:
        (state,), _outputs = circuit.step(state, in_reset)
    pairs = zip(circuit.registers, circuit.constants(state, UNKNOWN), strict=True)
    return {bit: CONSTANTS[level] for bit, level in pairs if level != UNKNOWN}


def _require_driven(netlist: Netlist, foreign: Sequence[Bit], clock: Bit | None) -> None:
    """Refuse the `foreign` nets, if there are any, and say what is wrong with them.

    The inputs that have no role are listed together, with the clock if none was named.
    """
    clocks = {
        bit: netlist.origin(netlist.flip_flops[bit].clock)
        for bit in foreign
        if bit in netlist.flip_flops
    }
    needed = {*foreign, *(clocks.values() if clock is None else ())} - {clock}
    unnamed = [name for name, port in netlist.inputs.items() if needed & {*port.bits.values()}]
    if unnamed:
        raise InputError(
            f"nothing says what drives {', '.join(unnamed)} of {netlist.top}; "
            f"use --clock, --reset, --valid, --sample, --tick-port, --set {unnamed[0]}=VALUE "
            f"or --chance {unnamed[0]}=P, or name an inner signal after it"
        )
    for bit in foreign:
        if bit != clock:
            fault = netlist.faults.get(bit) or (
                f"is clocked by {netlist.names.get(clocks[bit], 'logic')}, but all that affects "
                "the decision must be on one clock, the port that --clock names; give the signal "
                "after the crossing a role, or hold it with --set"
            )
            raise InputError(f"{netlist.describe(bit)} {fault}")
    if foreign:
        raise InputError(
            f"the clock {netlist.names[foreign[0]]} is also used as data; "
            "cut the module after that use"
        )


def latch_remarks(netlist: Netlist, registers: Iterable[Bit]) -> list[str]:
    """Return a remark for the user on each latch among a circuit's `registers`."""
    latches = map(netlist.describe, _latches(netlist, registers))
    return [
        f"{latch} is a latch. It is taken to hold its value, with no glitch on its gate."
        for latch in dict.fromkeys(latches)
    ]


def glitching_latch(netlist: Netlist, registers: Iterable[Bit]) -> str | None:
    """Warn of a latch among `registers` whose gate is decoded from several flip-flops, if any."""
    for bit in _latches(netlist, registers):
        sources = netlist.cone([netlist.flip_flops[bit].load], netlist.flip_flops)
        if len(sources & netlist.flip_flops.keys()) > 1:
            return (
                f"{netlist.describe(bit)} is a latch whose gate can glitch; "
                "give it a value in every branch"
            )
    return None


def _latches(netlist: Netlist, registers: Iterable[Bit]) -> list[Bit]:
    return [bit for bit in registers if netlist.flip_flops[bit].is_latch]


class _Logic:
    """The `circuit` that `lower` returns, unchecked, and the literal of each net behind it.

    A net is *foreign* if no step of the clock says what it holds next: the clock itself, an input
    without a role, a faulty net, or a flip-flop on another clock. Such nets pass for registers, and
    `foreign` lists those that matter. For each flip-flop, `edges` has the
    literal that falls when it takes its data.
    """

    def __init__(
        self,
        netlist: Netlist,
        clock: Bit | None,
        inputs: Sequence[Bit],
        outputs: Sequence[Bit],
        registers: Sequence[Bit],
        ties: Mapping[Bit, int],
    ) -> None:
        """Build the graph, with a literal for each net in the cone of `outputs` and `registers`.

        The state is `registers` and every other net of the cone that has a driver but no gate. The
        nets are then translated in topological order. An asynchronous load is a multiplexer both
        after its flip-flop, where it acts at once, and before it, where it is stored.

        A foreign net's next value is x. A flip-flop on another clock keeps its value if its data is
        the same.
        """
        constants = {**_CONSTANTS, **ties}  # the levels 0 and 1 are their own literals
        given = {*inputs, *constants}
        nets = netlist.cone([*outputs, *registers], given) - given
        sources = (bit for bit in netlist.driven if bit in nets and bit not in netlist.gates)
        state = list(dict.fromkeys([*registers, *sources]))
        self._builder = builder = Builder(state, len(inputs))
        self._leaves = dict(zip([*state, *inputs], builder.registers + builder.inputs, strict=True))
        self._stored = {bit: netlist.flip_flops[bit] for bit in state if bit in netlist.flip_flops}
        self.literals = literals = self._leaves | constants
        for bit in _in_topological_order(netlist, sorted(nets)):
            if bit in self._stored:
                literals[bit] = self._loading(self._stored[bit], bit)
            elif bit not in literals:
                kind, operands = netlist.gates.get(bit, ("$buf", ["x"]))  # undriven, it is x
                literals[bit] = _GATES[kind](builder, *map(literals.get, operands))
        next_state, native, self.edges = {}, set(), {}
        for bit, each in self._stored.items():
            next_state[bit] = data = self._loading(each, each.data)
            self.edges[bit] = edge = literals[each.clock] ^ each.rising
            if each.is_latch or (clock in literals and literals[clock] >> 1 == edge >> 1):
                native.add(bit)
            else:
                next_state[bit] = builder.blend(literals[bit], data, UNDEFINED)
        roots = [next_state.get(bit, UNDEFINED) for bit in state]
        initial = np.array([_TRITS[netlist.initial.get(bit)] for bit in state], np.uint8)
        roots += map(literals.__getitem__, outputs)
        self.circuit = builder.circuit(roots, initial, keep=len(registers))
        self.foreign = [bit for bit in self.circuit.registers if bit not in native]

    def inputs_of_latch(self, latch: FlipFlop) -> list[Bit]:
        """Return the inputs that reach the gate or the data of `latch` through no other storage."""
        literals = self.literals
        # A latch that is always open is a wire, and has no node of its own.
        ends = {
            literals[bit] >> 1 for bit, each in self._stored.items() if literals[each.load] != TRUE
        }
        nodes = behind([literals[latch.load], literals[latch.loaded]], self._builder.gates, ends)
        return [
            bit
            for bit, leaf in self._leaves.items()
            if leaf >> 1 in nodes and bit not in self._stored
        ]

    def _loading(self, flip_flop: FlipFlop, net: Bit) -> int:
        """Return the literal of a flip-flop's output or data `net`, which its load overrides."""
        nets = net, flip_flop.loaded, flip_flop.load
        return self._builder.choose(*(self.literals[bit] for bit in nets))


def _in_topological_order(netlist: Netlist, nets: Sequence[Bit]) -> list[Bit]:
    """Return `nets` and their operands, each after all that affects it within a clock.

    A flip-flop's data acts only on the next clock, so just its load counts. A loop is refused by
    one of its nets, a named one if there is any.
    """
    needs = {bit: gate.operands for bit, gate in netlist.gates.items()}
    needs |= {bit: (each.load, each.loaded) for bit, each in netlist.flip_flops.items()}
    try:
        return list(TopologicalSorter({bit: needs.get(bit, ()) for bit in nets}).static_order())
    except CycleError as error:
        named = max(error.args[1], key=netlist.names.__contains__)
        raise InputError(
            f"{netlist.describe(named)} is in a combinational loop; "
            "break it with a register, or cut the module there"
        ) from None
