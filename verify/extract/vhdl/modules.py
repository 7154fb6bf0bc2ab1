"""Turns the cells of GHDL's netlist into a `Netlist` of gates, flip-flops and latches.

Yosys breaks the operators into gates. It never sees what drives a signal, so it cannot optimize
one away. The signals are connected here, and `storage` then finds which of them store a value.
"""

from collections.abc import Callable, Mapping, Sequence
from importlib import resources

from fewbits.verify.extract.cells import MAX_SIGNAL_BITS, TooManyBitsError, add_cells, run_yosys
from fewbits.verify.extract.netlist import Bit, Gate, Netlist, Port
from fewbits.verify.extract.storage import ClockEdge, find_flip_flops, find_latches
from fewbits.verify.extract.vhdl.cells import procedure
from fewbits.verify.extract.vhdl.ghdl import SIGNALS, UNCONNECTED, Cell, FlatDesign, GhdlNet

_FAULTS = {"resolver": "has more than one driver"}
# With -keepdc, constants fold only where the result holds for every value of an x.
_SCRIPT = """
read_verilog -sv -noblackbox cells.v; proc -norom -noopt; opt_expr -keepdc; opt_merge -keepdc
techmap -map division.v -map +/techmap.v; opt_expr -keepdc
"""

Indices = Callable[[str, int], Sequence[int]]
"""A function from a signal's name and width to the indices of its bits, the lowest bit first."""


def fill_netlist(
    netlist: Netlist, design: FlatDesign, indices: Indices, field_at: Callable[[str], str]
) -> None:
    """Add to `netlist` the logic, the signals and the ports of a flattened design.

    The operators become gates first. Each signal then becomes a buffer, each clock edge is noted,
    and a cell without a model becomes a fault. The user's names follow, with a prime on any that
    repeats. Last, storage is inferred.

    GHDL's netlist has a record as one vector. So a slice of that is named after the field that
    `field_at` finds at the slice's place in the source.

    `procedure` gives a cell's Verilog, or None if it is no operator. A fault is a string in place
    of a driver, which refuses the module only if that net matters. A label has a direction only if
    it is a port of the top.
    """
    if sum(net.width for net in design.nets) > 4 * MAX_SIGNAL_BITS:  # most are steps of expressions
        raise TooManyBitsError(max(design.labels, key=lambda label: label[1].width)[0])
    procedures = {cell: procedure(cell, design.drivers) for cell in design.cells}
    bits = _add_operators(netlist, design, procedures)
    edges: dict[Bit, ClockEdge] = {}
    for cell, statements in procedures.items():
        inputs = [bits.get(net.wire, []) for net in cell.inputs]
        outputs = [bits.get(net.wire, []) for net in cell.outputs]
        if cell.kind in SIGNALS:
            # A second output shows what the first has, and a second input is the initial value.
            for signal, source in zip(outputs, [inputs[0], outputs[0]], strict=False):
                for bit, driver in zip(signal, source, strict=bool(source)):
                    netlist.drive(bit, Gate("$buf", (driver,)))
            for initial in inputs[1:]:
                netlist.start(outputs[0], initial)
        elif cell.kind in ("posedge", "negedge"):
            edges[outputs[0][0]] = ClockEdge(inputs[0][0], cell.kind == "posedge")
        elif not statements:
            fault = _FAULTS.get(cell.kind, f"comes from {cell.kind}, which has no model")
            for bit in outputs[0]:
                netlist.drive(bit, fault)
                netlist.places[bit] = cell.place
    for name, net, direction in design.labels:
        while name in netlist.wires:
            name += "'"
        if net.width:
            indexed = dict(zip(indices(name, net.width), bits[net.wire], strict=True))
            netlist.add_wire(name, indexed, _place(net, design.drivers))
            if direction:
                netlist.add_port(name, Port(direction, indexed))
    for cell in (cell for cell in design.cells if cell.kind == "extract"):
        part = bits.get(cell.inputs[0].wire, [])[cell.parameters[0] :][: cell.outputs[0].width]
        if part and (field := field_at(cell.place)) and (record := netlist.names.get(part[0])):
            netlist.fields |= dict.fromkeys(part, f"{record}.{field}")
            netlist.indexed.setdefault(f"{record}.{field}", dict(enumerate(part)))
    find_flip_flops(netlist, edges)
    find_latches(netlist)


def _add_operators(
    netlist: Netlist, design: FlatDesign, procedures: Mapping[Cell, str | None]
) -> dict[str, list[Bit]]:
    """Add the gates that Yosys makes of the cells' `procedures`, and return each wire's bits.

    It writes one Verilog module, with a kept wire for each net and a block for each operator. One
    that has an unconnected input gives x.
    """
    lines = [f"(* keep *) {wire}" for wire in design.wires]
    for cell, statements in procedures.items():
        if statements and (output := cell.outputs[0]).width:
            body = f"{output} = 'x;" if UNCONNECTED in cell.inputs else statements
            lines.append(f"always @* begin {body} end")
    files = {
        "cells.v": "\n".join(["(* top *) module cells;", *lines, "endmodule"]),
        "division.v": (resources.files(__package__) / "division.v").read_text(),
    }
    module = run_yosys(_SCRIPT, files)
    add_cells(netlist, module)
    return {name: wire["bits"] for name, wire in module["netnames"].items()}


def _place(net: GhdlNet, drivers: Mapping[GhdlNet, Cell]) -> str:
    """Return the place of the statement that drives `net`, or else that of its declaration.

    It follows the net back through signals, concatenations and slices, to the first other cell.
    """
    place, seen = "", set()
    while (cell := drivers.get(net)) and cell not in seen:
        seen.add(cell)
        if not cell.kind.startswith((*SIGNALS, "concat", "extract")):
            return cell.place or place
        place, net = place or cell.place, cell.inputs[0]
    return place
