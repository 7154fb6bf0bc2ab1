"""Simulation of a core's Verilog, compiled to machine code.

There are two ways to run. One makes a clock at a time, with the handshake. The other needs a
*steady flow*, in which every clock takes an input and gives an output, and makes *rounds* of
`ROUND` clocks without it.
"""

import json
import sys
from functools import partial
from importlib import metadata
from random import Random
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from fewbits.sim.clock import step
from fewbits.sim.device import FULL_PACE, Payloads
from fewbits.sim.driver import Simulator, transfer
from fewbits.sim.native import Native
from fewbits.sim.netlist import parse
from fewbits.sim.rounds import ROUND, rounds
from fewbits.sim.steady import Steady, find_steady
from fewbits.spec.core import Core
from fewbits.spec.kinds import to_plain
from fewbits.synth.cache import cached, source_digest
from fewbits.synth.tools import yosys_product

if TYPE_CHECKING:
    from amaranth.lib import wiring

LONG_EXCHANGE = 1 << 16
"""So many inputs at once are worth compiling the rounds of a steady flow."""
_MOST_NODES_TO_FLOW = 4000
"""A round has several copies of the netlist, which for a chip's gates take long to compile."""
_OUTPUTS_TO_SETTLE = 64
"""By then a pipeline is full, and a predictor's history whole."""

_SCRIPT = """
read_verilog design.v; hierarchy -top top; proc; flatten -noscopeinfo
opt -nodffe -nosdff; memory_share; memory_collect; async2sync; dffunmap; opt_clean -purge
simplemap t:$reduce_xor t:$reduce_xnor; setundef -undriven -zero -init -params
write_btor design.btor
"""


class CompiledSimulator(Simulator):
    """Runs up to a billion clocks a second, after compiling once for each design.

    `hardware` is a core, a component with two streams, or the Verilog of a module `top` that has
    the ports of a `Harness`.
    """

    _step: Native

    def __init__(
        self, hardware: "Core | wiring.Component | str", pace: NDArray[np.uint8] = FULL_PACE
    ) -> None:
        """Compile one clock of the hardware, through Yosys's netlist of it, and reset it.

        `pace` says on which clocks the streams stall. Rounds are possible only if they never do,
        and the netlist is small.
        """
        sources = {"design.v": hardware if isinstance(hardware, str) else _verilog(hardware)}
        netlist = parse(yosys_product("design.btor", _SCRIPT, sources).read_text())
        super().__init__(netlist.port_width("in_payload"), netlist.port_width("out_payload"), pace)
        # Noise between inputs exposes a core that ignores `valid`.
        noise = self._idle_inputs.data.cast("B")
        noise[:] = Random(0).randbytes(len(noise))
        self._state, self._step = netlist.power_up(), Native(step, netlist, arguments=8)
        self._netlist = netlist
        self._may_flow = pace is FULL_PACE and len(netlist.nodes) <= _MOST_NODES_TO_FLOW
        self._steady: Steady | None = None
        self.reset()

    def _transfer(self, inputs: Payloads, outputs: Payloads, wanted: int) -> int:
        """Send all `inputs`, take `wanted` outputs, and return the new count of clocks.

        A long exchange goes clock by clock until the pipeline is full, then in rounds, and then
        clock by clock to its end. `progress` counts the clocks, the inputs sent and the outputs
        taken. The goal has the inputs, the outputs, and the number of outputs at which to pause.
        """
        addresses = [each.ctypes.data for each in (self._state, inputs, outputs, self._idle_inputs)]
        clock_by_clock = partial(cast(Any, transfer), self._step.function, *addresses, self._pace)
        progress, count = (self.clocks, 0, 0), len(inputs)
        if self._may_flow and min(count, wanted) >= LONG_EXCHANGE:
            clocks, sent, taken = clock_by_clock(progress, (count, wanted, _OUTPUTS_TO_SETTLE))
            flowed = self._flow(inputs[sent:], outputs[taken:wanted])
            progress = clocks + flowed, sent + flowed, taken + flowed
        return int(clock_by_clock(progress, (count, wanted, wanted + 1))[0])

    def _flow(self, inputs: Payloads, outputs: Payloads) -> int:
        """Simulate as many whole rounds as both arrays allow, and return the number of clocks.

        That is 0 if the netlist may yet stall. The state ends just as single clocks would leave it.

        The rounds are compiled for the netlist without its steady bits, and again if those change.
        `find_steady` finds the registers' bits that a steady flow never changes.
        """
        clocks = min(len(inputs), len(outputs)) // ROUND * ROUND
        if not clocks:
            return 0
        if not (self._steady and self._steady.holds_in(self._state)):
            self._steady = find_steady(self._netlist, self._state)
            if self._steady is None:
                return 0
            self._rounds = Native(rounds, self._steady.netlist, arguments=4)
        self._rounds(self._state, inputs, outputs, clocks)
        return clocks


def _verilog(hardware: "Core | wiring.Component") -> str:
    """Return the Verilog of `hardware` in a `Harness`.

    Loading Amaranth takes longer than a short run, so a core's text is kept for the next command.
    """

    def printed() -> str:
        """Import the hardware's modules only now, and print the Verilog."""
        from fewbits.hdl.export import verilog_of
        from fewbits.rtl.decider import streamed
        from fewbits.sim.harness import Harness

        return verilog_of(Harness(streamed(hardware) if isinstance(hardware, Core) else hardware))

    # Once the hardware's modules are loaded, they may no longer be what their files say.
    if "fewbits.rtl" in sys.modules or not isinstance(hardware, Core):
        return printed()
    sources = source_digest("spec", "rtl", "hdl", "sim")
    ingredients = [json.dumps(to_plain(hardware)), sources, metadata.version("amaranth")]
    return cached(
        "core.v", ingredients, lambda folder: (folder / "core.v").write_text(printed())
    ).read_text()
