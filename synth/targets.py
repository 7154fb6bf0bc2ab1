"""The devices that a module is sized for. All that differs between them is here."""

import json
import logging
import re
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from fewbits.spec.errors import ImpossibleError, require_choice
from fewbits.synth.resources import statistics, synthesized
from fewbits.synth.timing import between_registers
from fewbits.synth.tools import NEXTPNR_ECP5, NEXTPNR_ICE40, Tool, nextpnr_report

log = logging.getLogger(__name__)
SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class Size:
    """What a module takes on one target. A count that does not apply there is None."""

    cells: int | None = None
    luts: int | None = None
    brams: int | None = None
    transistors: int | None = None


class Placement(NamedTuple):
    """One placement. `cells` are logic cells, with the registers around the ports."""

    fmax_mhz: float
    cells: int


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """A technology that the Yosys commands `synthesis` map to.

    Its own `measure` is a field of `Size`, which people know as `unit`. `follows_estimate` says
    that it ranks machines about as the search's estimate of cells does.
    """

    synthesis: str
    measure: str
    unit: str
    follows_estimate: bool = True

    @abstractmethod
    def mapped(self, verilog: str) -> Size:
        """Count what Yosys maps `verilog` to."""

    def size(self, verilog: str) -> Size:
        """Size `verilog` in this target's own measure too."""
        return self.mapped(verilog)


class Cmos(Target):
    """Plain CMOS gates, whose size is Yosys's estimate of their transistors."""

    def mapped(self, verilog: str) -> Size:
        """Count the transistors. Yosys adds a plus if some cell's are unknown."""
        estimate = statistics(verilog, self.synthesis)["estimated_num_transistors"]
        return Size(transistors=int(estimate.rstrip("+")))


@dataclass(frozen=True, kw_only=True)
class Fpga(Target):
    """A family of FPGAs. `lut` and `bram` are patterns for what Yosys calls those cells."""

    lut: str
    bram: str

    def mapped(self, verilog: str) -> Size:
        """Count the LUTs and the block RAMs."""
        netlist = synthesized(verilog, self.synthesis)
        return Size(luts=_count(self.lut, netlist), brams=_count(self.bram, netlist))


@dataclass(frozen=True, kw_only=True)
class Chip(Fpga):
    """An FPGA that `nextpnr` knows, with so many block RAMs. `logic_cell` is its name for a cell.

    `options` select the chip. `packing` selects the smallest of its family, which packs alike and
    loads sooner.
    """

    nextpnr: Tool
    options: str
    packing: str
    logic_cell: str
    brams: int
    measure: str = "cells"

    def size(self, verilog: str) -> Size:
        """Add the logic cells that nextpnr packs `verilog` into, without placing them."""
        netlist = synthesized(verilog, self.synthesis)
        report = nextpnr_report(self.nextpnr, netlist, f"{self.packing} --pack-only")
        return replace(self.mapped(verilog), cells=self._cells(report))

    def placed(self, verilog: str, clock: str = "clk") -> Placement:
        """Place and route the module `core` three times, and return the one of median speed.

        It gets a flip-flop on each port but its `clock`.
        """
        bare = synthesized(verilog, self.synthesis)
        if (needed := _count(self.bram, bare)) > self.brams:
            raise ImpossibleError(
                f"it needs {needed} block RAMs, and the device has {self.brams}; "
                "choose a larger device"
            )
        top = between_registers(json.loads(bare.read_text())["modules"]["core"]["ports"], clock)
        netlist = synthesized(verilog + top, f"{self.synthesis} -top top")
        log.info("Placing and routing")

        def place(seed: int) -> Placement:
            """Place and route with one seed, and read the speed of the only clock and the cells."""
            # The aim is in MHz. Missing it is allowed, and the speed that was reached is read.
            options = f"{self.options} --seed {seed} --freq 300"
            report = nextpnr_report(self.nextpnr, netlist, options)
            (clock,) = report["fmax"].values()
            return Placement(round(clock["achieved"], 1), self._cells(report))

        with ThreadPoolExecutor() as pool:
            return median_low(pool.map(place, SEEDS))

    def _cells(self, report: Any) -> Any:
        return report["utilization"][self.logic_cell]["used"]


def _count(cell: str, netlist: Path) -> int:
    """Count the cells whose type matches a pattern, in the text of Yosys's netlist."""
    return len(re.findall(f'"type": "({cell})"', netlist.read_text()))


ICE40 = Chip(
    synthesis="synth_ice40",
    unit="iCE40 cells",
    lut="SB_LUT4",
    bram="SB_RAM40_4K",
    nextpnr=NEXTPNR_ICE40,
    options="--hx8k --package ct256",
    packing="--hx1k --package tq144",
    logic_cell="ICESTORM_LC",
    brams=32,
)
ECP5 = Chip(
    synthesis="synth_ecp5",
    unit="ECP5 cells",
    follows_estimate=False,  # Wide comparisons take several times their share.
    lut="LUT4",
    bram="DP16KD",
    nextpnr=NEXTPNR_ECP5,
    options="--25k --package CABGA381 --speed 6",
    packing="--25k --package CABGA381",
    logic_cell="TRELLIS_COMB",
    brams=56,
)
CHIPS: dict[str | None, Chip] = {
    "hx8k": ICE40,
    "up5k": replace(ICE40, options="--up5k --package sg48", brams=30),
    "ecp5": ECP5,
}
"""The devices on which a module also has a clock."""
DEVICES: dict[Any, Target] = {
    **CHIPS,
    "xc7": Fpga(
        synthesis="synth_xilinx -family xc7 -flatten -noiopad -noclkbuf",
        measure="luts",
        unit="7-series LUTs",
        lut="LUT[1-6]|INV",
        bram="RAMB.*",
    ),
    "asic": Cmos(
        # Only a plain flip-flop has an estimate, so enables and resets are turned into gates.
        synthesis="synth -flatten; async2sync; dfflegalize -cell $_DFF_P_ 01; abc -g cmos4; clean",
        measure="transistors",
        unit="transistors",
        follows_estimate=False,
    ),
}


def target(device: str | None) -> Target:
    """Return the target of that name, or the default for None. An unknown name is refused."""
    require_choice("device", name := device or "hx8k", DEVICES)
    return DEVICES[name]
