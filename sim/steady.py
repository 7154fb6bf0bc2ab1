"""Finds what is left of a netlist while it takes an input and gives an output on every clock.

The method is constant propagation in three-valued logic, to an inductive invariant.

A *word* is here a value of several bits.

Nodes of the netlist go by their numbers, with operands first. `successors` has the node that each
register becomes on the next clock, and `places` its entries in a `State`. A node's own `number` is
the value of a `const` or the lowest bit of a `slice`, and is 0 for a `uext`, which extends a word
with zeros.
"""

from typing import NamedTuple

from fewbits.sim.netlist import Node, State, WordNetlist

_FLOWING = {"clk": 0, "rst": 0, "in_valid": 1, "out_ready": 1}


class Known(NamedTuple):
    """The bits of a word that are sure to be 1, and those that are sure to be 0."""

    ones: int = 0
    zeros: int = 0

    @classmethod
    def exactly(cls, value: int, width: int) -> "Known":
        """Return a word of which every bit is known."""
        return cls(value, value ^ 2**width - 1)

    def shared_with(self, other: "Known") -> "Known":
        """Return the bits that both words know and agree on."""
        return Known(self.ones & other.ones, self.zeros & other.zeros)


class Steady(NamedTuple):
    """The `bits` of each register that keep their values, and the `netlist` that is then left."""

    bits: dict[int, Known]
    netlist: WordNetlist

    def holds_in(self, state: State) -> bool:
        """Say whether every steady bit has its value in `state`."""
        return all(
            bits.shared_with(_present(self.netlist, state, register)) == bits
            for register, bits in self.bits.items()
        )


def find_steady(netlist: WordNetlist, state: State) -> Steady | None:
    """Find the bits that stay as they are in `state` while the streams flow, whatever they carry.

    That is proved by induction: assume it of all, and drop those that might change until none
    might. The result is None if a clock might then pass without an input or without an output.
    """
    kept = {
        number: _present(netlist, state, number)
        for number, node in netlist.nodes.items()
        if node.operation == "register"
    }
    assumed = None
    while kept != assumed:
        assumed = kept
        known = {netlist.ports[name]: Known.exactly(level, 1) for name, level in _FLOWING.items()}
        known |= assumed
        for number, node in netlist.nodes.items():
            if number not in known:
                known[number] = _result(netlist, node, [known[each] for each in node.operands])
        kept = {
            register: bits.shared_with(known[netlist.successors[register]])
            for register, bits in assumed.items()
        }
    flows = all(known[netlist.ports[name]].ones for name in ("in_ready", "out_valid"))
    return Steady(kept, _simplified(netlist, known)) if flows else None


def _simplified(netlist: WordNetlist, known: dict[int, Known]) -> WordNetlist:
    """Return the netlist with constants for what is known. LLVM then drops enables and resets."""
    constants = {
        number: Node("const", node.width, (), known[number].ones)
        for number, node in netlist.nodes.items()
        if sum(known[number]).bit_count() == node.width
    }
    return netlist._replace(nodes=netlist.nodes | constants)


def _present(netlist: WordNetlist, state: State, register: int) -> Known:
    """Return every bit of a register, as it is in `state`."""
    value = int.from_bytes(state[netlist.places[register]].tobytes(), "little")
    return Known.exactly(value, netlist.nodes[register].width)


def _result(netlist: WordNetlist, node: Node, operands: list[Known]) -> Known:
    """Return the known bits of `node`, given those of its operands.

    Only what steers a pipeline is followed. To know nothing of the rest is always sound.
    """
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
