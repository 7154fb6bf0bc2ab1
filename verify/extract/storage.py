"""Infers flip-flops and latches from what the logic does, however the source words it.

A signal that some branch leaves as it was stores a value. What it takes at a clock edge is its
data, and what it takes at any other time is an asynchronous load. Each is found as a cofactor of
the signal's logic: the edge is set to 1 or to 0, and the constants are propagated.

A net is a number, and a constant is a string such as "0". A multiplexer's operands are its input
for 0, its input for 1, and its select.

Each signal of the source is driven by a `$buf` gate. A `FlipFlop` takes a `ClockEdge`, its data and
a `_Load`, in that order. A string in place of a net's driver is a *fault*: the reason to refuse the
module if that net matters. `cone(roots, leaves)` has the nets behind `roots`, as far back as
`leaves`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from fewbits.verify.extract.netlist import Bit, FlipFlop, Gate, Netlist

T = TypeVar("T")


class ClockEdge(NamedTuple):
    """The rising or the falling edge of a net."""

    net: Bit
    rising: bool


class _Load(NamedTuple):
    """A signal takes `value` while `when` is 1, and otherwise stays as it is."""

    when: Bit
    value: Bit


def find_latches(netlist: Netlist) -> None:
    """Make a latch of each signal that feeds itself through multiplexers.

    `_load` finds when the signal takes a new value. If that is always, it is plain logic.
    """
    for bit, source in _signals(netlist).items():
        load = _load(netlist, bit, source)
        if load.when != "1":
            netlist.replace(bit, FlipFlop.latch(bit, *load))


def find_flip_flops(netlist: Netlist, edges: Mapping[Bit, ClockEdge]) -> None:
    """Make a flip-flop of each VHDL signal whose logic reads a clock edge.

    `edges` has the nets that stand for such as `rising_edge(clk)`, and are 1 only at that instant.

    A signal's logic with the edges at 1 is its data. With them at 0, it gives the asynchronous
    load. A signal that then never keeps its value is no flip-flop itself.
    """

    # The logic of one signal ends at the other signals that it reads.
    signals = _signals(netlist)
    logic = {bit: gate for bit, gate in netlist.gates.items() if bit not in signals}
    between_clocks = _assuming(netlist, logic, dict.fromkeys(edges, "0"))
    at_clock = _assuming(netlist, logic, dict.fromkeys(edges, "1"))
    for bit, source in signals.items():
        # A signal that reads no edge is the same at all times.
        if (unclocked := between_clocks(source)) == source:
            continue
        read = {edges[net] for net in netlist.cone([source], signals) if net in edges}
        load = _load(netlist, bit, unclocked)
        if len(read) > 1:
            driver: FlipFlop | Gate | str = "changes on more than one clock edge"
        elif load.when != "1":
            (clock,) = read
            driver = FlipFlop(*clock, at_clock(source), *load)
        elif isinstance(load.value, int):
            # It shows a variable, and the variable is the flip-flop.
            driver = Gate("$buf", (load.value,))
        else:
            driver = "uses a clock edge as a value"
        netlist.replace(bit, driver)


def split_events(netlist: Netlist, events: Mapping[Bit, Sequence[ClockEdge]]) -> None:
    """Give a clock and an asynchronous load to each flip-flop of a Verilog block with several
    edges.

    The block's clock is so far a marker, whose edges `events` lists. The true clock is the one edge
    that the block does not read, and the others are its resets.
    """
    blocks: dict[Bit, dict[Bit, FlipFlop]] = defaultdict(dict)
    for bit, flip_flop in netlist.flip_flops.items():
        if flip_flop.clock in events:
            blocks[flip_flop.clock][bit] = flip_flop
    for marker, block in blocks.items():
        edges = [_traced(netlist, edge) for edge in events[marker]]
        read = netlist.cone((each.data for each in block.values()), netlist.flip_flops)
        clocks = [edge for edge in edges if edge.net not in read]
        resets = {
            edge: _assuming(netlist, netlist.gates, {edge.net: "01"[edge.rising]})
            for edge in edges
            if edge.net in read
        }
        for bit, flip_flop in block.items():
            if len(clocks) != 1:
                names = " and ".join(netlist.names.get(edge.net, "logic") for edge in edges)
                netlist.replace(bit, f"changes on edges of {names}, and not just one is a clock")
            else:
                netlist.replace(bit, _with_resets(netlist, bit, flip_flop.data, clocks[0], resets))


def _with_resets(
    netlist: Netlist,
    bit: Bit,
    data: Bit,
    clock: ClockEdge,
    resets: Mapping[ClockEdge, Callable[[Bit], Bit]],
) -> FlipFlop | str:
    """Return the flip-flop of `bit`, with the load that its `resets` make, or else a fault.

    `resets` has for each edge a function from a net to its value while that reset is active.

    It builds what the bit is between clock edges: itself, behind a multiplexer for each reset.
    `_load` turns that into one condition and one value. Data that a reset leaves unchanged is a
    fault, unless it is a constant or the bit itself.
    """
    between_clocks = bit
    for edge, in_reset in resets.items():
        value = in_reset(data)
        if value == data and isinstance(value, int) and value != bit:
            name = netlist.names.get(edge.net, "a reset")
            return f"is not reset by {name}, so the edge of {name} is a second clock to it"
        choices = (between_clocks, value) if edge.rising else (value, between_clocks)
        between_clocks = _gate(netlist, "$_MUX_", *choices, edge.net)
    load = _load(netlist, bit, between_clocks)
    return FlipFlop(*clock, data, *load)


def _signals(netlist: Netlist) -> dict[Bit, Bit]:
    """Return each bit of a signal of the source, with the net that drives it."""
    return {bit: gate.operands[0] for bit, gate in netlist.gates.items() if gate.kind == "$buf"}


def _traced(netlist: Netlist, edge: ClockEdge) -> ClockEdge:
    """Return the same edge of the net before any buffers and inverters.

    Each inverter turns a rising edge into a falling one, or back. `seen` ends a loop of such gates.
    """
    seen = set()
    while (gate := netlist.gates.get(edge.net)) and len(gate.operands) == 1 and edge not in seen:
        seen.add(edge)
        edge = ClockEdge(gate.operands[0], edge.rising != (gate.kind == "$_NOT_"))
    return edge


def _load(netlist: Netlist, signal: Bit, source: Bit) -> _Load:
    """Return when and how `signal` changes, if it is continuously assigned `source`.

    It keeps its value on the paths through multiplexers that lead from `source` back to `signal`.

    The tree of multiplexers is folded from its leaves. `signal` itself never loads, and any other
    leaf always does. A multiplexer selects between its branches' conditions, and between the values
    of those that can load.
    """

    def branches(bit: Bit) -> Sequence[Bit]:
        gate = netlist.gates.get(bit)
        return gate.operands[:2] if gate and gate.kind == "$_MUX_" else ()

    def join(bit: Bit, loads: list[_Load]) -> _Load:
        """Return the load of the net `bit`, from the `loads` of its two branches.

        A leaf has none. It always loads its own value, as does a multiplexer whose branches both
        always load. If neither ever does, the value does not matter, and is "0".
        """
        if all(load.when == "1" for load in loads):
            return _Load("1", bit)
        (low, high), select = loads, netlist.gates[bit].operands[2]
        values = [load.value for load in loads if load.when != "0"] or ["0"]
        return _Load(
            _gate(netlist, "$_MUX_", low.when, high.when, select),
            _gate(netlist, "$_MUX_", values[0], values[-1], select),
        )

    return _fold(branches, join, {signal: _Load("0", "0")}, source)


def _assuming(
    netlist: Netlist, gates: Mapping[Bit, Gate], values: dict[Bit, Bit]
) -> Callable[[Bit], Bit]:
    """Return a function from a net to its cofactor: what it equals while nets have these `values`.

    The constants are propagated through `gates` only.
    """

    def rebuild(bit: Bit, operands: list[Bit]) -> Bit:
        """Return the gate of `bit` on these new `operands`, or `bit` itself if none has changed."""
        if not operands or tuple(operands) == gates[bit].operands:
            return bit
        return _gate(netlist, gates[bit].kind, *operands)

    return partial(_fold, lambda bit: gates[bit].operands if bit in gates else (), rebuild, values)


def _gate(netlist: Netlist, kind: str, *operands: Bit) -> Bit:
    """Return the output of such a gate, which is added unless its constant operands decide it.

    No rule gives a known value for an x, unless every value of the x would.
    """
    match kind, operands:
        case ("$buf" | "$_BUF_", (only,)):
            return only
        case ("$_NOT_", (str(only),)):
            return {"0": "1", "1": "0"}.get(only, "x")
        case ("$_MUX_", (low, high, select)) if select in ("0", "1") or low == high:
            return high if select == "1" else low
        # A gate of two inputs with one constant is a constant, the other input, or its inverse.
        case (_, (("0" | "1") as known, other) | (other, ("0" | "1") as known)):
            if (kind, known) in (("$_AND_", "0"), ("$_OR_", "1")):
                return known
            inverts = (kind, known) in (("$_XOR_", "1"), ("$_XNOR_", "0"))
            return _gate(netlist, "$_NOT_", other) if inverts else other
    return netlist.add_gate(Gate(kind, operands))


def _fold(
    operands_of: Callable[[Bit], Iterable[Bit]],
    join: Callable[[Bit, list[T]], T],
    results: dict[Bit, T],
    root: Bit,
) -> T:
    """Return the result for `root`, where that of a net is the `join` of those of its operands.

    `results` has those that are known, and gains the others. A loop is cut by treating a net as a
    leaf. This is a post-order traversal with its own stack, since logic is often too deep for
    recursion.
    """
    pending, entered = [root], set()
    while pending:
        bit = pending[-1]
        if bit in results:
            pending.pop()
        elif bit in entered:
            operands = operands_of(bit)
            parts = [results[each] if each in results else join(each, []) for each in operands]
            results[bit] = join(bit, parts)
        else:
            entered.add(bit)
            pending += (each for each in operands_of(bit) if each not in entered)
    return results[root]
