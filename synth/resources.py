"""What Yosys finds in exported Verilog."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewbits.synth.tools import yosys_product

# Memories stay whole, and no flip-flop is folded into their ports. Once they are collected into
# cells their bits read 0, so they are unpacked again at the end.
_GENERIC = (
    "flatten; opt; memory_collect; alumacc; techmap; opt; abc -g gates,MUX; clean; memory_unpack"
)


@dataclass(frozen=True)
class Generic:
    """Counts before any mapping to a device. `gates` have two inputs, or are multiplexers."""

    flip_flops: int
    memory_bits: int
    gates: int


def generic(verilog: str) -> Generic:
    """Count the flip-flops, memory bits and gates of `verilog`, for no device in particular.

    Yosys names its one-bit cells, gates and flip-flops alike, with `$_` in front.
    """
    found = statistics(verilog, _GENERIC)
    cells = found["num_cells_by_type"]
    flip_flops = sum(count for cell, count in cells.items() if "DFF" in cell)
    one_bit = sum(count for cell, count in cells.items() if cell.startswith("$_"))
    return Generic(flip_flops, found["num_memory_bits"], gates=one_bit - flip_flops)


def synthesized(verilog: str, synthesis: str) -> Path:
    """Return the cached netlist that the Yosys command `synthesis` makes of `verilog`."""
    script = f"read_verilog design.v; {synthesis} -json netlist.json"
    return yosys_product("netlist.json", script, {"design.v": verilog})


def statistics(verilog: str, passes: str) -> Any:
    """Return Yosys's statistics of `verilog` after `passes`, with its estimate of transistors."""
    script = f"""
        read_verilog design.v; hierarchy -auto-top; proc -norom; opt_clean
        {passes}
        tee -q -o statistics.json stat -json -tech cmos
    """
    product = yosys_product("statistics.json", script, {"design.v": verilog})
    return json.loads(product.read_text())["design"]


@dataclass(frozen=True, kw_only=True)
class Report:
    """The size and clock of a core or a module.

    `state_bits` is what the algorithm remembers, and the rest is what the tools find.
    """

    core: str
    state_bits: int
    flip_flops: int
    memory_bits: int
    gates: int
    luts: int | None
    brams: int | None
    device: str | None
    fmax_mhz: float | None = None
    cells: int | None
    transistors: int | None
