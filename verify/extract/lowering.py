"""From a netlist to the circuit behind some of its nets, with one clock and nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from graphlib import CycleError, TopologicalSorter

import numpy as np

from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import (
    FALSE,
    FIRST_LEAF,
    ONE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    ZERO,
    Circuit,
    behind,
)
from fewbits.verify.extract.netlist import Bit, FlipFlop, Netlist


def lower(
    netlist: Netlist,
    *,
    clock: Bit | None,
    inputs: Sequence[Bit],
    outputs: Sequence[Bit],
    ties: Mapping[Bit, bool] | None = None,
    registers: Sequence[Bit] = (),
) -> Circuit:
    """The circuit that drives `outputs` and `registers`, with `ties` held constant.

    Any net can be one of `inputs`. Whatever cannot affect the result is left out, faults too.
    """
    logic = _Logic(netlist, inputs, ties or {}, [*inputs, *outputs, *registers])
    kept = [logic.leaves[bit] for bit in registers]
    nodes = logic.cone([*kept, *(logic.literals[bit] for bit in outputs)])
    leaves = [bit for bit, literal in logic.leaves.items() if literal >> 1 in nodes]
    for bit in leaves:
        if bit in netlist.faults:
            raise InputError(f"{netlist.describe(bit)} {netlist.faults[bit]}")
    state = list(dict.fromkeys([*registers, *filter(logic.is_register, leaves)]))
    latches = [bit for bit in state if netlist.flip_flops[bit].is_latch]
    _require_steady(netlist, logic, latches)
    _require_one_clock(netlist, logic, clock, [bit for bit in state if bit not in latches])
    if clock in leaves:
        raise InputError(f"the clock {netlist.names[clock]} is also used as data")

    gates = [node for node in logic.gates if node in nodes]
    order = [*range(FIRST_LEAF), *(logic.leaves[bit] >> 1 for bit in (*state, *inputs)), *gates]
    places = {node: place for place, node in enumerate(order)}

    def renumber(literals: Iterable[int]) -> list[int]:
        return [2 * places[literal >> 1] + (literal & 1) for literal in literals]

    roots = [logic.successors[logic.leaves[bit] >> 1] for bit in state]
    values = {"0": ZERO, "1": ONE, None: UNKNOWN}
    return Circuit(
        registers=tuple(state),
        inputs=len(inputs),
        gates=np.array([renumber(logic.gates[node]) for node in gates], np.uint32).reshape(-1, 2),
        roots=np.array(renumber(roots + [logic.literals[bit] for bit in outputs]), np.uint32),
        initial=np.array([values[netlist.initial.get(bit)] for bit in state], np.uint8),
    )


def latch_remarks(netlist: Netlist, registers: Iterable[Bit]) -> list[str]:
    """What a user should know of the latches among a circuit's `registers`."""
    latches = (netlist.describe(bit) for bit in registers if netlist.flip_flops[bit].is_latch)
    return [
        f"{latch} is a latch. It is taken to hold its value, with no glitch on its gate."
        for latch in dict.fromkeys(latches)
    ]


def glitching_latch(netlist: Netlist, registers: Iterable[Bit]) -> str | None:
    """Describe a latch among `registers` whose gate is decoded from several flip-flops, if any."""
    for bit in (bit for bit in registers if netlist.flip_flops[bit].is_latch):
        sources = netlist.cone([netlist.flip_flops[bit].load], netlist.flip_flops)
        if len(sources & netlist.flip_flops.keys()) > 1:
            return netlist.describe(bit)
    return None


class _Logic:
    """A literal for each net behind `roots`. Constants fold, and equal gates are made once."""

    def __init__(
        self, netlist: Netlist, inputs: Sequence[Bit], ties: Mapping[Bit, bool], roots: list[Bit]
    ) -> None:
        self._netlist = netlist
        self._given = {*inputs, *ties}
        self._made: dict[tuple[int, int], int] = {}
        self.gates: dict[int, tuple[int, int]] = {}
        self.leaves: dict[Bit, int] = {}
        self.literals: dict[Bit, int] = {"0": FALSE, "1": TRUE, "x": UNDEFINED, "z": UNDEFINED}
        self.literals |= {bit: TRUE if high else FALSE for bit, high in ties.items()}
        nets = sorted(netlist.cone(roots, self._given) - self.literals.keys())
        try:
            for bit in TopologicalSorter({bit: self._needs(bit) for bit in nets}).static_order():
                if bit not in self.literals:
                    self.literals[bit] = self._literal(bit)
        except CycleError as error:
            named = max(error.args[1], key=netlist.names.__contains__)
            raise InputError(f"{netlist.describe(named)} is in a combinational loop") from None
        self.successors = {
            self.leaves[bit] >> 1: self._loading(flip_flop, self.literals[flip_flop.data])
            for bit, flip_flop in netlist.flip_flops.items()
            if bit in self.leaves and self.is_register(bit)
        }
        self._feeds = self.gates | {node: (each,) for node, each in self.successors.items()}

    def is_register(self, bit: Bit) -> bool:
        return bit in self._netlist.flip_flops and bit not in self._given

    def is_always_loaded(self, bit: Bit) -> bool:
        flip_flop = self._netlist.flip_flops[bit]
        return self.literals[flip_flop.load] == (TRUE if flip_flop.load_level else FALSE)

    def cone(self, literals: Iterable[int], ends: Set[int] = frozenset()) -> set[int]:
        """The nodes that can affect `literals`, short of `ends`."""
        return behind(literals, self._feeds, ends) - ends

    def _needs(self, bit: Bit) -> tuple[Bit, ...]:
        if self.is_register(bit):
            return self._netlist.flip_flops[bit].load, self._netlist.flip_flops[bit].loaded
        gate = self._netlist.gates.get(bit)
        return gate.operands if gate and bit not in self._given else ()

    def _literal(self, bit: Bit) -> int:
        if bit not in self._given:
            if gate := self._netlist.gates.get(bit):
                return _GATES[gate.kind](self, *(self.literals[each] for each in gate.operands))
            if self._netlist.is_undriven(bit):
                return UNDEFINED
        leaf = self.leaves[bit] = self._fresh()
        return self._loading(self._netlist.flip_flops[bit], leaf) if self.is_register(bit) else leaf

    def _loading(self, flip_flop: FlipFlop, otherwise: int) -> int:
        """An asynchronous load overrides both what a flip-flop shows and what it takes."""
        load = self.literals[flip_flop.load] ^ (not flip_flop.load_level)
        return self.choose(otherwise, self.literals[flip_flop.loaded], load)

    def _fresh(self) -> int:
        return 2 * (FIRST_LEAF + len(self.leaves) + len(self.gates))

    def both(self, left: int, right: int) -> int:
        left, right = sorted((left, right))
        # A literal and its inverse do not fold: one node stands for every x, and those may differ.
        if left == FALSE:
            return FALSE
        if left in (TRUE, right):
            return right
        if (left, right) not in self._made:
            self._made[left, right] = made = self._fresh()
            self.gates[made >> 1] = left, right
        return self._made[left, right]

    def either(self, left: int, right: int) -> int:
        return self.both(left ^ 1, right ^ 1) ^ 1

    def choose(self, low: int, high: int, select: int) -> int:
        if low == high:
            return low
        return self.either(self.both(select ^ 1, low), self.both(select, high))


_GATES: dict[str, Callable[..., int]] = {
    "$buf": lambda logic, a: a,
    "$_BUF_": lambda logic, a: a,
    "$_NOT_": lambda logic, a: a ^ 1,
    "$_AND_": _Logic.both,
    "$_OR_": _Logic.either,
    "$_XOR_": lambda logic, a, b: logic.choose(a, a ^ 1, b),
    "$_XNOR_": lambda logic, a, b: logic.choose(a ^ 1, a, b),
    "$_MUX_": _Logic.choose,
}


def _require_steady(netlist: Netlist, logic: _Logic, latches: list[Bit]) -> None:
    """Registers change together, once a clock. What a latch catches of an input is up to delays."""
    stored = filter(logic.is_register, logic.leaves)
    # A latch that is always open is a wire, and shows no node of its own.
    shown = {logic.literals[bit] >> 1 for bit in stored if not logic.is_always_loaded(bit)}
    for bit in latches:
        latch = netlist.flip_flops[bit]
        nodes = logic.cone([logic.literals[latch.load], logic.literals[latch.loaded]], shown)
        for source, literal in logic.leaves.items():
            if literal >> 1 in nodes and not logic.is_register(source):
                name = netlist.names.get(netlist.origin(source), "an input")
                raise InputError(
                    f"{netlist.describe(bit)} is a latch that {name} reaches directly, so what it "
                    "holds depends on delays; give it a value in every branch, or a clock"
                )


def _require_one_clock(
    netlist: Netlist, logic: _Logic, clock: Bit | None, registers: list[Bit]
) -> None:
    edges: dict[int, Bit] = {}
    for bit in registers:
        flip_flop = netlist.flip_flops[bit]
        edge = logic.literals[flip_flop.clock] ^ flip_flop.rising
        if clock not in logic.leaves or edge >> 1 != logic.leaves[clock] >> 1:
            source = netlist.names.get(netlist.origin(flip_flop.clock), "logic")
            raise InputError(
                f"{netlist.describe(bit)} is clocked by {source}, but all that affects the "
                "decision must be on one clock, the port that --clock names"
            )
        edges.setdefault(edge, bit)
    if len(edges) > 1:
        first, second = map(netlist.describe, edges.values())
        raise InputError(f"{first} and {second} are on opposite edges of the clock")
