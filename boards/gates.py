"""An iCE40 netlist as something to simulate: pin levels in and out, one pair for each clock."""

import json

from amaranth import ClockSignal, Instance, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from fewbits.boards.netlist import Design, synthesize
from fewbits.sim.compiled import CompiledSimulator
from fewbits.synth.tools import yosys_product

DRIVEN = {"rx": 1, "pin": 1}
OBSERVED = {"tx": 1, "leds": 8}

# The netlist holds the cells as black boxes. Writing it out drops those, so Yosys's own models of
# the cells can take their place. Amaranth makes every pin an inout, which Verilog cannot
# declare as a register, so the pins get their true directions.
_SCRIPT = """
read_json top.json
write_verilog -noattr cells.v
design -reset
read_verilog cells.v
read_verilog -defer -DICE40_HX -DNO_ICE40_DEFAULT_ASSIGNMENTS +/ice40/cells_sim.v
hierarchy -top top
proc; flatten -noscopeinfo; opt -purge; deminout; rename top chip
write_verilog -noattr chip.v
"""


def gate_level(design: Design) -> CompiledSimulator:
    """The very netlist that nextpnr is given, with its I/O cells and its power-on reset."""
    netlist = synthesize(design).json.read_text()
    chip = yosys_product("chip.v", _SCRIPT, {"top.json": netlist}).read_text()
    ports = json.loads(netlist)["modules"]["top"]["ports"]
    return CompiledSimulator(_Socket(design, set(ports)), instances=chip)


class _Socket(wiring.Component):
    """The circuit board around the chip, whose `ports` Amaranth named after their resources."""

    i: In(stream.Signature(data.StructLayout(DRIVEN)))
    o: Out(stream.Signature(data.StructLayout(OBSERVED)))

    def __init__(self, design: Design, ports: set[str]) -> None:
        self.platform = design.board.platform()
        self.ports = ports
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        driven, observed = self.i.payload, self.o.payload
        traces = [
            ("i", f"{self.platform.default_clk}_0__io", ClockSignal()),
            ("i", "uart_0__rx__io", driven.rx),
            ("i", "sample_0__io", driven.pin),
            ("o", "uart_0__tx__io", observed.tx),
        ]
        for number, lit in enumerate(observed.leds):
            if ("led", number) in self.platform.resources:
                (pins,) = self.platform.lookup("led", number).ios
                traces.append(("o", f"led_{number}__io", level := Signal()))
                m.d.comb += lit.eq(level ^ pins.invert)
        m.submodules.chip = Instance("chip", *(each for each in traces if each[1] in self.ports))
        m.d.comb += [self.i.ready.eq(1), self.o.valid.eq(1)]
        return m
