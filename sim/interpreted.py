"""Simulation through Amaranth's own simulator: slow, but it starts at once and shows waves."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import unwrap
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import ClockDomain, Module, sim
from amaranth.lib import wiring
from numpy.typing import NDArray

from fewbits.sim.device import FULL_PACE, Payloads
from fewbits.sim.driver import Simulator, transfer
from fewbits.sim.harness import Harness

_PERIOD = 1e-8


class InterpretedSimulator(Simulator):
    """Drives the streams clock for clock as the compiled simulator does, at 100 MHz."""

    _state = None
    _sampled: tuple[Any, ...]

    def __init__(self, hardware: wiring.Component, pace: NDArray[np.uint8] = FULL_PACE) -> None:
        """Put the hardware in a `Harness`, with a clock and a test bench that `_step` drives.

        `pace` says on which clocks the streams stall.
        """
        top = Module()
        top.domains.sync = sync = ClockDomain()
        top.submodules.harness = harness = Harness(hardware)
        i, o = harness.i, harness.o
        super().__init__(len(i.payload), len(o.payload), pace)
        driven = i.payload, i.valid, o.ready, sync.rst

        async def serve(context: sim.SimulatorContext) -> None:
            """A test bench cannot be added once time runs, so this one serves every clock."""
            while True:
                for signal, level in zip(driven, self._levels, strict=True):
                    if context.get(signal) != level:  # Each change makes the design settle.
                        context.set(signal, level)
                self._sampled = await context.tick().sample(i.ready, o.valid, o.payload)
                await context.delay(0)  # Lets `_step` return, and the next one set its levels.

        self._simulator = sim.Simulator(top)
        self._simulator.add_clock(_PERIOD)
        self._simulator.add_testbench(serve)

    @contextmanager
    def recording(self, vcd: Path) -> Iterator[None]:
        """Write the waveforms of every signal to `vcd`, for as long as the context lasts."""
        with vcd.open("w", newline="\n") as file, self._simulator.write_vcd(file):
            yield
            self._simulator.run_until(self.clocks * _PERIOD)  # to the end of the last clock

    def _transfer(self, inputs: Payloads, outputs: Payloads, wanted: int) -> int:
        """Send all `inputs`, take `wanted` outputs, and return the new count of clocks.

        `unwrap` gives the handshake's loop as plain Python, which can call `_step`. It needs no
        state, and starts with no inputs sent and no outputs taken. The goal's last entry is the
        number of outputs at which to pause, which is never reached.
        """
        arrays, goal = (inputs, outputs, self._idle_inputs), (len(inputs), wanted, wanted + 1)
        in_python = unwrap(transfer)
        return int(in_python(self._step, None, *arrays, self._pace, (self.clocks, 0, 0), goal)[0])

    def _step(
        self,
        state: None,
        inputs: Payloads,
        sent: int,
        outputs: Payloads,
        taken: int,
        *controls: int,
    ) -> int:
        """Make one clock, as `driver.Step` describes.

        It leaves the levels for the test bench `serve`, and advances the simulator until that has
        sampled the outputs at the next edge.

        It offers `inputs[sent]`, and stores the output's payload in `outputs[taken]`, valid or not.
        The `controls` are in_valid, out_ready and rst.
        """
        self._levels = int.from_bytes(inputs[sent].tobytes(), "little"), *controls
        self._sampled = ()
        while not self._sampled:
            self._simulator.advance()
        *_, in_ready, out_valid, outputs[taken] = self._sampled
        return int(in_ready | out_valid << 1)
