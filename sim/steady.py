"""What is left of a netlist while it takes an input and gives an output on every clock."""

from dataclasses import replace
from typing import NamedTuple

from fewbits.sim.netlist import Node, State, WordNetlist

_FLOWING = {"clk": 0, "rst": 0, "in_valid": 1, "out_ready": 1}


class Known(NamedTuple):
    """The bits of a word that are sure to be 1, and those that are sure to be 0."""

    ones: int = 0
    zeros: int = 0

    @classmethod
    def exactly(cls, value: int, width: int) -> "Known":
        return cls(value, value ^ 2**width - 1)

    def shared_with(self, other: "Known") -> "Known":
        return Known(self.ones & other.ones, self.zeros & other.zeros)


Steady = dict[int, Known]
"""By register, the bits that keep their values."""


def steady_bits(netlist: WordNetlist, state: State) -> Steady | None:
    """The bits that stay as they are in `state` while the streams flow, whatever they carry.

    That is proved by induction: assume it of all, and drop those that might change until none
    might. The result is None if a clock might then pass without an input or without an output.
    """
    steady = {each: _present(netlist, state, each) for each in netlist.registers}
    while True:
        known = _propagated(netlist, steady)
        kept = {
            register: bits.shared_with(known[netlist.successors[register]])
            for register, bits in steady.items()
        }
        if kept == steady:
            flows = all(known[netlist.ports[name]].ones for name in ("in_ready", "out_valid"))
            return steady if flows else None
        steady = kept


def holds(netlist: WordNetlist, steady: Steady, state: State) -> bool:
    return all(
        bits.shared_with(_present(netlist, state, register)) == bits
        for register, bits in steady.items()
    )


def simplified(netlist: WordNetlist, steady: Steady) -> WordNetlist:
    """With constants for what is known, and so without the enables and resets."""
    known, nodes = _propagated(netlist, steady), dict(netlist.nodes)
    for number, (operation, width, operands, _) in netlist.nodes.items():
        if known[number] == Known.exactly(known[number].ones, width):
            nodes[number] = Node("const", width, (), known[number].ones)
        elif operation == "ite" and any(condition := known[operands[0]]):
            nodes[number] = Node("uext", width, (operands[1 if condition.ones else 2],))
    return replace(netlist, nodes=nodes)


def _present(netlist: WordNetlist, state: State, register: int) -> Known:
    value = int.from_bytes(state[netlist.places[register]].tobytes(), "little")
    return Known.exactly(value, netlist.nodes[register].width)


def _propagated(netlist: WordNetlist, steady: Steady) -> dict[int, Known]:
    known = {netlist.ports[name]: Known.exactly(value, 1) for name, value in _FLOWING.items()}
    known |= steady
    for number, node in netlist.nodes.items():
        if number not in known:
            known[number] = _result(netlist, node, [known[each] for each in node.operands])
    return known


def _result(netlist: WordNetlist, node: Node, operands: list[Known]) -> Known:
    """Only what steers a pipeline is followed. To know nothing of the rest is always true."""
    whole = 2**node.width - 1
    match node.operation, operands:
        case "concat", [high, low]:
            shift = netlist.nodes[node.operands[1]].width
            return Known(high.ones << shift | low.ones, high.zeros << shift | low.zeros)
        case "slice" | "uext", [word]:
            return Known(word.ones >> node.number & whole, word.zeros >> node.number & whole)
        case "ite", [condition, then, otherwise]:
            if any(condition):
                return then if condition.ones else otherwise
            return then.shared_with(otherwise)
        case "and", [first, second]:
            return Known(first.ones & second.ones, first.zeros | second.zeros)
        case "or", [first, second]:
            return Known(first.ones | second.ones, first.zeros & second.zeros)
        case "not", [word]:
            return Known(word.zeros, word.ones)
        case "const", _:
            return Known.exactly(node.number, node.width)
    return Known()
