"""Simulation through Amaranth's own simulator: slow, but it starts at once and shows waves."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from amaranth import ClockDomain, Module
from amaranth.lib import wiring
from amaranth.sim import Simulator, SimulatorContext
from numpy.typing import NDArray

from fewbits.sim.device import FULL_PACE, PATIENCE, Payloads, as_integers, payload_type
from fewbits.sim.harness import Harness
from fewbits.spec.errors import CheckError

Job = Callable[[SimulatorContext], Awaitable[None]]


class InterpretedSimulator:
    """Drives the streams clock for clock as the compiled simulator does, at 100 MHz."""

    def __init__(self, hardware: wiring.Component, pace: NDArray[np.uint8] = FULL_PACE) -> None:
        self.clocks = 0
        self._pace = pace.tolist()
        self._jobs: list[Job] = []
        top = Module()
        top.domains.sync = self._sync = ClockDomain()
        top.submodules.harness = self._harness = Harness(hardware)
        self._simulator = Simulator(top)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._serve)

    @contextmanager
    def recording(self, vcd: Path) -> Iterator[None]:
        with vcd.open("w", newline="\n") as file, self._simulator.write_vcd(file):
            yield

    def reset(self) -> None:
        async def pulse(context: SimulatorContext) -> None:
            context.set(self._sync.rst, 1)
            await context.tick()
            context.set(self._sync.rst, 0)

        self._run(pulse)

    def exchange(self, inputs: Payloads, wanted: int | None = None) -> Payloads:
        pending, outputs = as_integers(inputs)[::-1], list[int]()
        count = len(pending) if wanted is None else wanted
        i, o = self._harness.i, self._harness.o

        async def transfer(context: SimulatorContext) -> None:
            offering, idle = False, 0
            while pending or len(outputs) < count:
                allowed = self._pace[self.clocks % len(self._pace)]
                offering = bool(pending) and (offering or bool(allowed & 1))
                accepting = len(outputs) < count and bool(allowed & 2)
                context.set(i.valid, offering)
                context.set(i.payload, pending[-1] if offering else 0)
                context.set(o.ready, accepting)
                *_, ready, valid, payload = await context.tick().sample(i.ready, o.valid, o.payload)
                self.clocks, idle = self.clocks + 1, idle + 1
                if offering and ready:
                    pending.pop()
                    offering, idle = False, 0
                if accepting and valid:
                    outputs.append(payload)
                    idle = 0
                if idle == PATIENCE:
                    raise CheckError(f"the hardware made no transfer in {PATIENCE:,} clocks")
            context.set(i.valid, 0)
            context.set(o.ready, 0)

        self._run(transfer)
        return np.array(outputs, payload_type(self._harness.output_bits))

    def _run(self, job: Job) -> None:
        self._jobs.append(job)
        while self._jobs:
            self._simulator.advance()

    async def _serve(self, context: SimulatorContext) -> None:
        """A test bench cannot be added once time runs, so this one takes jobs for ever."""
        while True:
            if self._jobs:
                await self._jobs[0](context)
                self._jobs.pop()
            await context.delay(1e-9)
