"""Puts a core between flip-flops, so that nextpnr times the paths through its ports too."""

import re
from collections.abc import Mapping
from typing import Any

_FREE_PINS = 37
"""The pins of the smallest package that the ports of a core, with its reset, may take."""


def between_registers(ports: Mapping[str, Any], clock: str) -> str:
    """Write a module `top` that puts a flip-flop on each port of the module `core` but its clock.

    `ports` are as in Yosys's JSON, each with its `direction` and a list of its `bits`.

    nextpnr times only paths between flip-flops. Where ports are wide, each input's are a shift
    register on one pin. A word can have more bits than a package has pins, and pins would scatter
    its flip-flops around the chip's edge.

    Each input register is assigned itself with its pin appended, and Verilog keeps the low bits. So
    a pin of the full width replaces the value, and a pin of one bit shifts in. The core's names are
    written as escaped identifiers.
    """
    widths = {port: len(ports[port]["bits"]) for port in ports if port != clock}
    serial = sum(widths.values()) > _FREE_PINS
    pins, body, wiring = ["input clk"], [], [f".\\{clock} (clk)"]
    for port, width in widths.items():
        name, bits = re.sub(r"\W", "_", port), f"[{width - 1}:0] "
        wiring.append(f".\\{port} ({name})")
        if ports[port]["direction"] == "input":
            pins.append(f"input {'' if serial else bits}{name}_pin")
            body.append(
                f"reg {bits}{name} = 0; always @(posedge clk) {name} <= {{{name}, {name}_pin}};"
            )
        else:
            pins.append(f"output reg {bits}{name}_pin = 0")
            body.append(f"wire {bits}{name}; always @(posedge clk) {name}_pin <= {name};")
    body.append(f"core core({', '.join(wiring)});")
    return "\n".join([f"\nmodule top({', '.join(pins)});", *body, "endmodule\n"])
