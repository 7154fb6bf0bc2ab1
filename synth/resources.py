"""What Yosys finds in exported Verilog."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from fewbits.synth.cache import cached
from fewbits.synth.tools import YOSYS, yosys

log = logging.getLogger(__name__)

# Memories stay whole, and no flip-flop is folded into their ports.
_GENERIC = "flatten; opt; memory_collect; alumacc; techmap; opt; abc -g gates,MUX; opt_clean"


@dataclass(frozen=True)
class Family:
    """A family of FPGAs: how Yosys synthesizes for it, and what it calls its cells."""

    synthesis: str
    lut: str
    bram: str


ICE40 = Family("synth_ice40", "SB_LUT4", "SB_RAM40_4K")
ECP5 = Family("synth_ecp5", "LUT4", "DP16KD")


@dataclass(frozen=True)
class Generic:
    """Counts before any mapping to a device. `gates` have two inputs, or are multiplexers."""

    flip_flops: int
    memory_bits: int
    gates: int


@dataclass(frozen=True)
class Mapped:
    luts: int
    brams: int


def generic(verilog: str) -> Generic:
    cells, memory_bits = _count(verilog, _GENERIC)
    flip_flops = sum(count for cell, count in cells.items() if "DFF" in cell)
    gates = sum(count for cell, count in cells.items() if cell.startswith("$_")) - flip_flops
    return Generic(flip_flops, memory_bits, gates)


def mapped(verilog: str, family: Family = ICE40) -> Mapped:
    cells, _ = _count(verilog, family.synthesis)
    return Mapped(luts=cells.get(family.lut, 0), brams=cells.get(family.bram, 0))


def _count(verilog: str, passes: str) -> tuple[dict[str, int], int]:
    """The cells after `passes`, and the memory bits before them: later they read 0."""
    script = f"""
        read_verilog design.v; hierarchy -auto-top; proc -norom; opt_clean
        tee -q -o before.json stat -json
        {passes}
        tee -q -o after.json stat -json
    """

    def count(folder: Path) -> None:
        log.info("Synthesizing")
        (folder / "design.v").write_text(verilog)
        yosys(script, folder)
        before, after = (
            json.loads((folder / name).read_text())["design"]
            for name in ("before.json", "after.json")
        )
        counts = after["num_cells_by_type"], before["num_memory_bits"]
        (folder / "counts.json").write_text(json.dumps(counts))

    entry = cached("counts.json", [verilog, script, YOSYS.version], count)
    cells, memory_bits = json.loads(entry.read_text())
    return cells, memory_bits
