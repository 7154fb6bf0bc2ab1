"""Describes an entity's ports and generics, as a VHDL test bench must write them.

A subtype's `base` is `LOGIC` for a `std_ulogic`, and `DISCRETE` for an integer or an enumeration. A
port's `bits` are its nets, by their index in the source.
"""

from collections.abc import Sequence
from functools import partial

from fewbits.hdl.benches.replay_benches import VhdlPorts
from fewbits.verify.extract.netlist import Bit
from fewbits.verify.extract.vhdl.outline import DISCRETE, LOGIC
from fewbits.verify.extract.vhdl.reader import VhdlNetlist


def bench_ports(netlist: VhdlNetlist, decision: Sequence[Bit], wanted: int) -> VhdlPorts:
    """Return the ports of `netlist` for a bench that tests whether `decision` equals `wanted`.

    The test compares the output port that has the decision's nets, whole or by one bit. It is None
    if the decision is an inner signal.
    """
    design = netlist.design
    outline, entity = design.outline, design.entity
    subtype = partial(outline.port_subtype, entity)

    def is_scalar(port: str) -> bool:
        return outline.base(subtype(port)) in (LOGIC, DISCRETE)

    def literal(port: str, value: int) -> str:
        """Write `value` for a port: by its position in a discrete type, or else as bits."""
        if outline.base(subtype(port)) == DISCRETE:
            return f"{subtype(port).split()[0]}'val({value})"
        digits = f"{value:0{len(netlist.ports[port].bits)}b}"
        return f"'{digits}'" if is_scalar(port) else f'"{digits}"'

    test = None
    for name, port in netlist.ports.items():
        numbers = [number for number, bit in port.bits.items() if bit in decision]
        if port.direction == "output" and numbers:
            if len(numbers) == len(port.bits):
                test = f"{name} = {literal(name, wanted)}"
            else:
                test = f"{name}({numbers[0]}) = '{wanted}'"
    return VhdlPorts(entity.context, design.generics, entity.ports, literal, is_scalar, test)
