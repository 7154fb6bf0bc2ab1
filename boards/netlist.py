"""The top on a board's pins, synthesized. Both the bitstream and the virtual board start here."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from amaranth import Module
from amaranth.build import Attrs, Pins, Platform, Resource, ResourceError
from amaranth.lib import io

from fewbits.boards.catalog import Board
from fewbits.boards.protocol import BAUD
from fewbits.boards.top import Top
from fewbits.spec.core import Core
from fewbits.spec.errors import ImpossibleError, InputError, require_range
from fewbits.synth.tools import yosys_product

LEAST_RATE = 0.01


@dataclass(frozen=True)
class BoardDesign:
    """`core` on `board`. It samples the package pin `pin`, if any, about `rate` times a second."""

    core: Core
    board: Board
    pin: str | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        """Refuse a rate without a pin, and a pin, a core or a rate that cannot be sampled.

        Only a programmable core has `settings`. A word and a tick are allowed, since the board
        gathers the one from the pin's bits and makes the other itself. The rate is at most one
        sample per clock.
        """
        if self.pin is None:
            if self.rate is not None:
                raise InputError("--rate says how often a pin is sampled, so it needs --pin")
            return
        # The name goes into a file of constraints, where it must stay one word.
        if not re.fullmatch(r"[A-Z]{0,2}[0-9]{1,3}", self.pin):
            raise InputError(f"{self.pin!r} is not a pin of the chip's package, such as 4 or B11")
        if self.core.settings:
            raise InputError("a pin has no firmware to set the ports; build for one requirement")
        if self.core.alphabet > 2 or self.core.inputs.keys() - {"sample", "tick"}:
            raise InputError(f"a pin gives one bit at a time, and {self.core} takes more")
        if self.rate is not None:
            require_range("the rate in Hz", self.rate, LEAST_RATE, self.clock)

    @property
    def clock(self) -> int:
        """The frequency of the board's clock, in hertz."""
        return int(self.board.platform().default_clk_frequency)

    @property
    def divisor(self) -> int:
        """The clocks in one bit on the serial line."""
        return round(self.clock / BAUD)

    @property
    def period(self) -> int | None:
        """The clocks from one sample of the pin to the next."""
        return None if self.pin is None else round(self.clock / (self.rate or self.clock))


class Synthesized(NamedTuple):
    """Yosys's netlist, and the text of the constraints on its pins."""

    json: Path
    constraints: str


def synthesize(design: BoardDesign) -> Synthesized:
    """Return the cached netlist of the whole chip, unless the core's memory cannot fit.

    Amaranth's `prepare` gives the design and the constraints on its pins as texts, and builds
    nothing. `yosys_product` runs the script on the design, unless it has the result already.
    """
    core, board = design.core, design.board
    if core.state_bits > (capacity := 1024 * board.ram_kibits):
        raise ImpossibleError(
            f"{core} needs {core.state_bits:,} bits of memory, and {board.name} has {capacity:,}"
        )
    platform = board.platform()
    # Amaranth would write the debug Verilog with a Yosys of its own choice.
    files = platform.prepare(_on_pins(design, platform), emit_src=False, debug_verilog=False).files
    script = f"read_rtlil top.il; {board.flow.synthesis} -top top -json top.json"
    netlist = yosys_product("top.json", script, {"top.il": files["top.il"]})
    return Synthesized(netlist, files[board.flow.constraints])


def _on_pins(design: BoardDesign, platform: Platform) -> Module:
    """Return the top with an I/O buffer on each pin that it takes from `platform`.

    It leaves `sync` to Amaranth, whose reset waits until iCE40 block RAM has woken.

    The outputs are the UART's `tx`, the LEDs and the pins that are held high. The inputs are `rx`
    and any sampled pin.
    """
    board, uart = design.board, platform.request("uart", dir="-")
    request, attributes = partial(_request, board, platform), Attrs(**board.flow.pin_attributes)
    leds = [request(platform.lookup(*key)) for key in sorted(platform.resources) if key[0] == "led"]
    held_high = [
        (request(Resource("high", number, Pins(pin, dir="o"), attributes)), 1)
        for number, pin in enumerate(board.held_high)
    ]
    inputs = [uart.rx]
    if design.pin is not None:
        (clock,) = platform.lookup(platform.default_clk).ios
        with suppress(ResourceError):
            inputs.append(request(Resource("sample", 0, Pins(design.pin, dir="i"), attributes)))
        # The request above fails for a pin in use. Amaranth requests the clock's only later.
        if len(inputs) == 1 or design.pin in clock.names:
            raise InputError(
                f"pin {design.pin} is taken by the clock, the UART, an LED or the board itself"
            )
    m = Module()
    m.submodules.top = top = Top(design.core, design.divisor, design.period)
    for port, level in [(uart.tx, top.tx), *zip(leds, top.leds, strict=False), *held_high]:
        m.submodules += (buffer := io.Buffer("o", port))
        m.d.comb += buffer.o.eq(level)
    for port, level in zip(inputs, (top.rx, top.pin), strict=False):
        m.submodules += (buffer := io.Buffer("i", port))
        m.d.comb += level.eq(buffer.i)
    return m


def _request(board: Board, platform: Platform, resource: Resource) -> io.SingleEndedPort:
    """Request the port of a resource of one pin, at the voltage of its bank."""
    (pins,) = resource.ios
    voltage = {"IO_TYPE": "LVCMOS18"} if board.pins_at_1v8.issuperset(pins.names) else {}
    key = resource.name, resource.number
    # A copy, since all platforms of a class share the resources of its definition.
    platform.resources[key] = Resource(*key, pins, Attrs(**dict(resource.attrs) | voltage))
    return platform.request(*key, dir="-")
