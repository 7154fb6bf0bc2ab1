"""Proves that the printed VHDL is the printed Verilog, so that every claim holds for both.

GHDL turns the VHDL into a netlist. The two have the same registers by name, so one step of
induction covers every register value, at any size.
"""

import logging
import re
from pathlib import Path

from fewbits.hdl.syntax import Syntax
from fewbits.hdl.tree import FlatModule
from fewbits.spec.errors import ToolError
from fewbits.synth.cache import workspace
from fewbits.synth.tools import yosys
from fewbits.verify.extract.vhdl.ghdl import ghdl
from fewbits.verify.proofs.claim import Claim

log = logging.getLogger(__name__)

_STATEMENT = "The VHDL starts, steps and answers as the Verilog does"
_SIDES = ("verilog", "vhdl")
# The solver knows no clocks, so each flip-flop is first seen to be on the rising edge of clk.
_SIDE = """
read_verilog {side}.v; hierarchy -top {top}; proc -norom; flatten
memory_collect; memory_map
select -set flip_flops t:$dff t:$adff t:$aldff
select -assert-none @flip_flops r:CLK_POLARITY=1'0 %i
select -assert-none @flip_flops %ci:+[CLK] w:* %i w:clk %d
expose {registers}; async2sync; rename {top} {side}; design -stash {side}
"""
_MITER = """
design -copy-from verilog verilog; design -copy-from vhdl vhdl
miter -equiv -flatten -make_outcmp verilog vhdl miter; hierarchy -top miter
sat -seq 1 -set-init-zero {start} -prove trigger 0
setattr -unset init
sat -seq 2 {alike} -prove trigger 0
"""


def prove_vhdl(subject: str, syntax: Syntax, verilog: str, vhdl: str) -> Claim:
    """Prove that `verilog` and `vhdl`, both printed from `syntax`, are the same circuit.

    Yosys builds a miter of the two, with every register exposed as an output. One SAT call shows
    that they agree at the start. A second shows that if all registers agree on one clock, then
    everything agrees on it and on the next.

    `subject` is the core's name in the claim. With an asynchronous reset, the start is compared
    with reset active. Yosys fails if a register is missing on one side, or is on another clock.
    """
    log.info("Proving that the VHDL equals the Verilog")
    module, style = syntax.module, syntax.style
    registers = [net.name for net in module.of_kind("register")] + [
        f"{net.name}[{entry}]" for net in module.of_kind("memory") for entry in range(net.depth)
    ]
    exposed = " ".join(f"w:{name}" for name in registers)
    script = "".join(_SIDE.format(side=side, top=module.name, registers=exposed) for side in _SIDES)
    # GHDL 2.0 drops the initial value of a flip-flop that has an asynchronous reset.
    in_reset = f"-set in_{style.reset_port} {int(not style.active_low)}"
    script += _MITER.format(
        start=in_reset if style.asynchronous else "",
        alike=" ".join(f"-set-at 1 cmp_{name} 1" for name in registers),
    )
    with workspace({"verilog.v": verilog, "core.vhd": vhdl}) as folder:
        (folder / "vhdl.v").write_text(_netlist(module, folder))
        try:
            failure = _failure(yosys(script, folder))
        except ToolError as error:
            failure = f"their flip-flops do not pair off: {error}"
    return Claim("vhdl", _STATEMENT, subject, "all register values and inputs", failure)


def _failure(report: str) -> str | None:
    """Return what the two SAT calls in Yosys's `report` found wrong, or None."""
    # An answer is "no " if Yosys found no counterexample, and empty if it found one.
    starts_alike, steps_alike = re.findall(r"SAT proof finished - (no )?model", report)
    if not steps_alike:
        return "from the same registers they can differ"
    return None if starts_alike else "they start differently"


def _netlist(module: FlatModule, folder: Path) -> str:
    """Return GHDL's synthesis of `core.vhd` as Verilog, with two of its quirks rewritten.

    A string of bits becomes a sized number. A memory of one entry gets the escaped name `name[0]`,
    so that it pairs with the Verilog's.
    """
    result = ghdl(
        "--synth", "--std=08", "--out=verilog", "core.vhd", "-e", module.name, folder=folder
    )
    if result.returncode:
        raise ToolError(f"ghdl failed: {result.stderr.strip().splitlines()[0]}")
    # GHDL 2.0 writes a constant of more than 32 bits as a string, and one entry as no memory.
    netlist = re.sub(r'"([01]+)"', lambda bits: f"{len(bits[1])}'b{bits[1]}", result.stdout)
    for net in module.of_kind("memory"):
        if not re.search(rf"reg .*\b{net.name}\[", netlist):
            netlist = re.sub(rf"\b{net.name}\b", rf"\\{net.name}[0] ", netlist)
    return netlist
