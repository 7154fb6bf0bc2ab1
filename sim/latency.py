"""A core's timing in clocks, as a simulation finds it."""

from dataclasses import dataclass

import numpy as np

from fewbits.rtl.decider import streamed
from fewbits.sim.compiled import CompiledSimulator
from fewbits.sim.device import payload_type
from fewbits.sim.interpreted import InterpretedSimulator
from fewbits.spec.core import Core

_BURST = 64
_SLOW_TO_CLEAR = 1 << 15
"""With more bits, the sweep of a memory after reset takes longer than compiling does."""


@dataclass(frozen=True)
class Clocks:
    """Counts of rising edges, with a receiver that is always ready.

    `clearing` pass after reset before one takes an input. `latency` lie between the edge that takes
    an input and the one that can take its output. Each input of a burst costs `interval`.
    """

    clearing: int
    latency: int
    interval: float


def measure_clocks(core: Core, registered: bool = False) -> Clocks:
    """Simulate two single inputs and a burst, and return the timing that they show.

    The first input also waits for any clearing after reset, and the second does not. What the burst
    takes beyond a single input gives the interval.

    `registered` asks for the hardware with a register on its decision. The interpreted simulator
    starts at once, so the compiled one is taken only for a large memory.
    """
    kind = CompiledSimulator if core.state_bits > _SLOW_TO_CLEAR else InterpretedSimulator
    simulator = kind(streamed(core, registered))
    simulator.reset()

    def clocks_for(count: int) -> int:
        """Count the clocks to send so many inputs of zeros, and to take all their outputs."""
        before = simulator.clocks
        simulator.exchange(np.zeros(count, payload_type(sum(core.inputs.values()))))
        return simulator.clocks - before

    first, single, burst = clocks_for(1), clocks_for(1), clocks_for(1 + _BURST)
    return Clocks(clearing=first - single, latency=single - 1, interval=(burst - single) / _BURST)
