"""How fast a core runs once nextpnr has placed and routed it."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from typing import NamedTuple

from amaranth.lib import wiring

from fewbits.hdl.flatten import flatten
from fewbits.hdl.style import Style
from fewbits.hdl.verilog import Verilog, bit_range
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.synth.resources import ECP5, ICE40, FpgaFamily, mapped, synthesized
from fewbits.synth.tools import NEXTPNR_ECP5, NEXTPNR_ICE40, Tool, nextpnr_report

log = logging.getLogger(__name__)
SEEDS = (1, 2, 3)

_FREE_PINS = 37
"""The pins of the smallest package that the ports of a core, with its reset, may take."""


@dataclass(frozen=True)
class Chip:
    """An FPGA to time a core on. `options` select it in nextpnr, which has a name for its cell."""

    family: FpgaFamily
    nextpnr: Tool
    options: str
    logic_cell: str
    brams: int


DEVICES = {
    "hx8k": Chip(ICE40, NEXTPNR_ICE40, "--hx8k --package ct256", "ICESTORM_LC", 32),
    "up5k": Chip(ICE40, NEXTPNR_ICE40, "--up5k --package sg48", "ICESTORM_LC", 30),
    "ecp5": Chip(ECP5, NEXTPNR_ECP5, "--25k --package CABGA381 --speed 6", "TRELLIS_COMB", 56),
}


@dataclass(frozen=True, order=True)
class Placement:
    """One placement. `cells` are logic cells, with the registers around the ports."""

    fmax_mhz: float
    cells: int


class CorePort(NamedTuple):
    """A port of the module `core`, other than its clock."""

    name: str
    width: int
    is_input: bool


def between_registers(verilog: str, ports: Sequence[CorePort], clock: str = "clk") -> str:
    """Add a module `top` that puts a flip-flop on each port of the module `core` in `verilog`.

    nextpnr times only paths between flip-flops. Where ports are wide, each input's are a shift
    register on one pin. A word can have more bits than a package has pins, and pins would scatter
    its flip-flops around the chip's edge.

    Each input register is assigned itself with its pin appended, and Verilog keeps the low bits. So
    a pin of the full width replaces the value, and a pin of one bit shifts in. The core's names are
    written as escaped identifiers.
    """
    serial = sum(port.width for port in ports) > _FREE_PINS
    pins, body, wiring = ["input clk"], [], [f".\\{clock} (clk)"]
    for port in ports:
        name, bits = re.sub(r"\W", "_", port.name), bit_range(port.width)
        wiring.append(f".\\{port.name} ({name})")
        if port.is_input:
            pins.append(f"input {'' if serial else bits}{name}_pin")
            body.append(
                f"reg {bits}{name} = 0; always @(posedge clk) {name} <= {{{name}, {name}_pin}};"
            )
        else:
            pins.append(f"output reg {bits}{name}_pin = 0")
            body.append(f"wire {bits}{name}; always @(posedge clk) {name}_pin <= {name};")
    body.append(f"core core({', '.join(wiring)});")
    return "\n".join([verilog, f"module top({', '.join(pins)});", *body, "endmodule\n"])


def device_named(name: str) -> Chip:
    """Return the chip `name`, or raise `InputError` with the choices."""
    if name not in DEVICES:
        raise InputError(f"there is no device {name!r}; choose from {', '.join(DEVICES)}")
    return DEVICES[name]


def timing(hardware: wiring.Component, device: Chip, style: Style = Style()) -> Placement:
    """Return the median of three placements of `hardware`, with its ports registered.

    It is exported as the Verilog module `core`, in the house rules of `style`. The reset is not
    among the module's `ports`, so it is added to them.
    """
    syntax = Verilog(flatten(hardware, "core"), style)
    nets = (syntax.reset, *syntax.module.ports)
    ports = [CorePort(net.name, net.width, net.kind == "input") for net in nets]
    return placed(between_registers(syntax.text(), ports), device)


def placed(verilog: str, device: Chip) -> Placement:
    """Place and route the module `top` three times, and return the one of median speed."""
    netlist = synthesized(verilog, f"{device.family.synthesis} -top top")
    log.info("Placing and routing")

    def place(seed: int) -> Placement:
        """Place and route with one seed, and read the speed of the only clock and the cells."""
        # The target is in MHz. Missing it is allowed, and the speed that was reached is read
        # instead.
        options = f"{device.options} --seed {seed} --freq 300"
        report = nextpnr_report(device.nextpnr, netlist, options)
        (clock,) = report["fmax"].values()
        return Placement(
            round(clock["achieved"], 1), report["utilization"][device.logic_cell]["used"]
        )

    with ThreadPoolExecutor(cpu_count()) as pool:
        return sorted(pool.map(place, SEEDS))[len(SEEDS) // 2]


def require_fit(verilog: str, device: Chip) -> None:
    """Raise `ImpossibleError` if `verilog` needs more block RAMs than `device` has."""
    needed = mapped(verilog, device.family).brams
    if needed > device.brams:
        raise ImpossibleError(f"it needs {needed} block RAMs, and the device has {device.brams}")
