"""Writes GHDL's netlist as Verilog, for Yosys to map to a device.

GHDL can write Verilog itself, but version 2.0 then loses each `when others`.
"""

from fewbits.spec.errors import InputError
from fewbits.synth.tools import yosys_product
from fewbits.verify.extract.cells import TO_VERILOG
from fewbits.verify.extract.vhdl.cells import procedure
from fewbits.verify.extract.vhdl.ghdl import SIGNALS, UNCONNECTED, Cell, FlatDesign, GhdlNet

_FLIP_FLOPS = {
    "dff": "always @({edge}) {q} <= {1};",
    "adff": "always @({edge}, posedge {2}) if ({2}) {q} <= {3}; else {q} <= {1};",
}
"""{1} is the data, and {2} resets to {3}. A leading i adds an initial value, which is left out."""


def as_verilog(design: FlatDesign) -> str:
    """Return `design` as the module `core`, with the ports of its entity.

    Each net becomes a wire and each cell a statement, and the ports get escaped names. Yosys then
    rewrites that text as one plain module.

    A label has a direction only if it is a port of the top. `TO_VERILOG` ends the script by
    flattening the design, renaming it `core` and writing `core.v`.
    """
    lines, ports = [], []
    for name, net, direction in design.labels:
        if direction and net.width:
            port = f"\\{name} "
            ports.append(f"{direction} [{net.width - 1}:0] {port}")
            lines.append(
                f"assign {net} = {port};" if direction == "input" else f"assign {port} = {net};"
            )
    lines += [_statement(cell, design.drivers) for cell in design.cells if cell.outputs[0].width]
    text = "\n".join([f"module entity({', '.join(ports)});", *design.wires, *lines, "endmodule"])
    script = f"read_verilog -sv entity.v; hierarchy -top entity; proc{TO_VERILOG}"
    return yosys_product("core.v", script, {"entity.v": text}).read_text()


def _statement(cell: Cell, drivers: dict[GhdlNet, Cell]) -> str:
    """Return the Verilog that drives the outputs of `cell`.

    A signal is an assignment. A flip-flop's first input comes from an edge cell,
    which gives its clock. An operator is a combinational block.

    Edges and the parts of an array's address (`memidx`, `addidx`) get no statement, and neither
    does a cell with an unconnected input.
    """
    if cell.kind in ("posedge", "negedge", "memidx", "addidx") or UNCONNECTED in cell.inputs:
        return ""  # An edge or an address is part of the cell that reads it.
    if cell.kind in SIGNALS:
        return " ".join(f"assign {net} = {cell.inputs[0]};" for net in cell.outputs)
    if flip_flop := _FLIP_FLOPS.get(cell.kind.removeprefix("i")):
        edge = drivers[cell.inputs[0]]
        return flip_flop.format(
            *cell.inputs, q=cell.outputs[0], edge=f"{edge.kind} {edge.inputs[0]}"
        )
    if statements := procedure(cell, drivers):
        return f"always @* begin {statements} end"
    raise InputError(f"GHDL makes a cell of the kind {cell.kind}, which cannot be synthesized here")
