"""An iCE40 netlist as something to simulate: pin levels in and out, one pair for each clock."""

from fewbits.boards.netlist import BoardDesign, synthesize
from fewbits.sim.compiled import CompiledSimulator
from fewbits.synth.tools import yosys_product

OBSERVED = {"tx": 1, "leds": 8}

# The circuit board around the chip. An input is `rx` and then the sampled pin. The level of an
# LED that the board lacks is undriven, which the simulator takes for 0.
_SOCKET = """
module top(input clk, rst, in_valid, out_ready, input [1:0] in_payload,
           output in_ready, out_valid, output [8:0] out_payload);
  wire [8:0] levels;
  chip chip({wiring});
  assign in_ready = 1, out_valid = 1, out_payload = levels ^ {inverted};
endmodule
"""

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


def gate_level(design: BoardDesign) -> CompiledSimulator:
    """Simulate the very netlist that nextpnr is given, with its I/O cells and power-on reset.

    Yosys replaces each cell by its simulation model. `_SOCKET` then wraps the chip in the stream
    ports that the simulator expects, and undoes the inversion of any active-low LED.
    """
    netlist, platform = synthesize(design).json.read_text(), design.board.platform()
    chip = yosys_product("chip.v", _SCRIPT, {"top.json": netlist}).read_text()
    # Amaranth names the chip's ports after their resources.
    traces = [
        f".{platform.default_clk}_0__io(clk)",
        ".uart_0__rx__io(in_payload[0])",
        ".uart_0__tx__io(levels[0])",
    ]
    if design.pin:
        traces.append(".sample_0__io(in_payload[1])")
    inverted = 0  # a mask of `levels`
    for (kind, number), resource in platform.resources.items():
        if kind == "led":
            traces.append(f".led_{number}__io(levels[{1 + number}])")
            inverted |= resource.ios[0].invert << 1 + number
    return CompiledSimulator(_SOCKET.format(wiring=", ".join(traces), inverted=inverted) + chip)
