"""What Yosys and nextpnr's packer find in exported Verilog."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewbits.synth.tools import NEXTPNR_ICE40, nextpnr_report, yosys_product

# Memories stay whole, and no flip-flop is folded into their ports.
_GENERIC = "flatten; opt; memory_collect; alumacc; techmap; opt; abc -g gates,MUX; opt_clean"


@dataclass(frozen=True)
class FpgaFamily:
    """A family of FPGAs: how Yosys synthesizes for it, and what it calls its cells."""

    synthesis: str
    lut: str
    bram: str


ICE40 = FpgaFamily("synth_ice40", "SB_LUT4", "SB_RAM40_4K")
ECP5 = FpgaFamily("synth_ecp5", "LUT4", "DP16KD")


@dataclass(frozen=True)
class Generic:
    """Counts before any mapping to a device. `gates` have two inputs, or are multiplexers."""

    flip_flops: int
    memory_bits: int
    gates: int


@dataclass(frozen=True)
class Mapped:
    """The LUTs and block RAMs after synthesis for one family."""

    luts: int
    brams: int


@dataclass(frozen=True)
class Packed:
    """iCE40 logic cells, of which nextpnr's constants are one or two, and the LUTs in them."""

    cells: int
    luts: int


def generic(verilog: str) -> Generic:
    """Count the flip-flops, memory bits and gates of `verilog`, for no device in particular.

    Yosys names its one-bit cells, gates and flip-flops alike, with `$_` in front. The memory bits
    come from a second run without the passes.
    """
    cells = _statistics(verilog, _GENERIC)["num_cells_by_type"]
    flip_flops = sum(count for cell, count in cells.items() if "DFF" in cell)
    gates = sum(count for cell, count in cells.items() if cell.startswith("$_")) - flip_flops
    # Once memories are collected into cells, their bits read 0.
    has_memory = any(cell.startswith("$mem") for cell in cells)
    memory_bits = _statistics(verilog, "")["num_memory_bits"] if has_memory else 0
    return Generic(flip_flops, memory_bits, gates)


def mapped(verilog: str, family: FpgaFamily = ICE40) -> Mapped:
    """Count the LUTs and block RAMs that Yosys maps `verilog` to."""
    cells = _statistics(verilog, family.synthesis)["num_cells_by_type"]
    return Mapped(luts=cells.get(family.lut, 0), brams=cells.get(family.bram, 0))


def synthesized(verilog: str, synthesis: str) -> Path:
    """Return the cached netlist that the Yosys command `synthesis` makes of `verilog`."""
    script = f"read_verilog design.v; {synthesis} -json netlist.json"
    return yosys_product("netlist.json", script, {"design.v": verilog})


def packed(verilog: str) -> Packed:
    """Count the iCE40 logic cells that nextpnr packs `verilog` into, without placing them.

    It packs for an HX8K. The LUTs are counted in the text of Yosys's netlist.
    """
    netlist = synthesized(verilog, ICE40.synthesis)
    report = nextpnr_report(NEXTPNR_ICE40, netlist, "--hx8k --package ct256 --pack-only")
    luts = netlist.read_text().count(f'"type": "{ICE40.lut}"')
    return Packed(report["utilization"]["ICESTORM_LC"]["used"], luts)


def _statistics(verilog: str, passes: str) -> Any:
    """Return Yosys's statistics of `verilog` after `passes`."""
    script = f"""
        read_verilog design.v; hierarchy -auto-top; proc -norom; opt_clean
        {passes}
        tee -q -o statistics.json stat -json
    """
    product = yosys_product("statistics.json", script, {"design.v": verilog})
    return json.loads(product.read_text())["design"]


@dataclass(frozen=True)
class Report:
    """The size and clock of a core or a module.

    `state_bits` is what the algorithm remembers, and the rest is what the tools find.
    """

    core: str
    state_bits: int
    flip_flops: int
    memory_bits: int
    gates: int
    luts: int
    brams: int
    device: str | None
    fmax_mhz: float | None
    cells: int | None
