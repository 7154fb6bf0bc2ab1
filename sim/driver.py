"""Drives a core's two streams clock by clock, with any pattern of stalls.

The handshake is written once, in `transfer`. Both simulators supply it with a function that makes
one clock: numba runs the loop around compiled hardware, and Python around interpreted hardware.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.loops import compiled
from fewbits.sim.device import PATIENCE, Payloads, payload_type
from fewbits.spec.errors import CheckError

Step = Callable[..., int]
"""`step(state, inputs, sent, outputs, taken, in_valid, out_ready, rst)` makes one clock.

It puts `inputs[sent]` on the input stream, and copies the output stream's payload to
`outputs[taken]`, valid or not. It returns `in_ready` in bit 0 and `out_valid` in bit 1.
"""

_STUCK = f"the hardware made no transfer in {PATIENCE:,} clocks"
# The payloads that the input carries in turn while it is not valid.
_IDLE_PAYLOADS = 1024


@compiled()
def transfer(
    step: Step,
    state: Any,
    inputs: Any,
    outputs: Any,
    idle_inputs: Any,
    pace: NDArray[np.uint8],
    progress: tuple[int, int, int],
    goal: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Clock the hardware until `count` inputs are sent and `wanted` outputs taken.

    `goal` holds those two, and a number of outputs at which to pause. `progress` and the result
    count the clocks, the inputs sent and the outputs taken. Only `step` looks into the state and
    the three arrays, so they may be addresses.

    On each clock, bit 0 of `pace` allows a new input to be offered, and bit 1 an output to be
    taken. An input stays offered until it is taken.
    """
    (clocks, sent, taken), (count, wanted, pause) = progress, goal
    offering, last_transfer, beat = False, clocks, clocks % len(pace)
    while (sent < count or taken < wanted) and taken < pause:
        allowed = int(pace[beat])
        beat = beat + 1 if beat + 1 < len(pace) else 0  # A division would take most of the time.
        offering = sent < count and (offering or bool(allowed & 1))
        accepting = taken < wanted and bool(allowed & 2)
        source, index = (inputs, sent) if offering else (idle_inputs, clocks % _IDLE_PAYLOADS)
        handshake = step(state, source, index, outputs, taken, offering, accepting, 0)
        clocks += 1
        if offering and handshake & 1:
            offering, sent, last_transfer = False, sent + 1, clocks
        if accepting and handshake & 2:
            taken, last_transfer = taken + 1, clocks
        if clocks - last_transfer == PATIENCE:
            raise CheckError(_STUCK)
    return clocks, sent, taken


class Simulator(ABC):
    """A `Device` that is simulated, and stalls as `pace` says. `clocks` counts all but resets.

    A subclass gives it a `_step` that takes arrays, and the `_state` for that.
    """

    _step: Callable[..., object]
    _state: Any

    def __init__(self, input_bits: int, output_bits: int, pace: NDArray[np.uint8]) -> None:
        self.clocks, self._pace = 0, pace
        self._output_type = payload_type(output_bits)
        self._idle_inputs = np.zeros(_IDLE_PAYLOADS, payload_type(input_bits))

    def exchange(self, inputs: Payloads, wanted: int | None = None) -> Payloads:
        """Send `inputs` and return their outputs, or only `wanted` and leave the rest in flight."""
        inputs = np.ascontiguousarray(inputs, self._idle_inputs.dtype)
        if inputs.shape[1:] != (shape := self._idle_inputs.shape[1:]):
            raise ValueError(f"each input must have the shape {shape}")
        wanted = len(inputs) if wanted is None else wanted
        outputs = np.empty(wanted + 1, self._output_type)  # The last takes what is not wanted.
        self.clocks = self._transfer(inputs, outputs, wanted)
        return outputs[:wanted]

    def reset(self) -> None:
        """Raise reset for one clock."""
        zeros, ignored = np.zeros_like(self._idle_inputs), np.empty(1, self._output_type)
        # Of the controls in_valid, out_ready and rst, only the last is high.
        self._step(self._state, zeros, 0, ignored, 0, 0, 0, 1)

    @abstractmethod
    def _transfer(self, inputs: Payloads, outputs: Payloads, wanted: int) -> int:
        """Send all `inputs`, take `wanted` outputs, and return the new value of `clocks`."""
