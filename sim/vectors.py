"""Test vectors: inputs that move a core, and the outputs that its model gives for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.model import Columns, model
from fewbits.sim.device import payload_type
from fewbits.spec.core import Core

_COUNTS = (1 << 11, 1 << 13, 1 << 15, 1 << 17)
_ENOUGH_CHANGES = 4
_BIASES = (0.5, 1, 0, 0.9, 0.1, 0.5, 0.7, 0.3)
_BUSY_CHANNELS = 3


@dataclass(frozen=True)
class Vectors:
    inputs: Columns
    outputs: Columns

    def __len__(self) -> int:
        return len(self.inputs["sample"])

    @property
    def changes(self) -> int:
        """How often an output's last field, the decision or the guess, changes."""
        *_, verdicts = self.outputs.values()
        return int(np.count_nonzero(np.diff(verdicts)))


def vectors_for(core: Core) -> Vectors:
    """Always the same for one core. A slow core gets more, until its output moves."""
    for count in _COUNTS:
        inputs = _stimulus(core, count)
        vectors = Vectors(inputs, model(core).feed(inputs))
        if vectors.changes >= _ENOUGH_CHANGES:
            break
    return vectors


def _stimulus(core: Core, count: int) -> Columns:
    """Long stretches of each bias drive counters to their ends, and short ones shake them."""
    # Unlike the newer generators, this one is promised never to change.
    generator = np.random.RandomState(0)
    eighth = count // 8
    long = np.repeat(_BIASES, 7 * eighth // len(_BIASES))
    short = np.resize(np.repeat(_BIASES, 8), eighth)
    inputs: dict[str, NDArray[Any]] = {
        name: generator.randint(1 << width, size=count, dtype=np.uint32)
        for name, width in core.inputs.items()
    }
    inputs["sample"] = generator.binomial(core.alphabet - 1, np.concatenate([long, short]))
    if channels := getattr(core, "channels", None):
        # Most samples go to a few channels, which then collide and see enough to decide.
        anywhere = inputs["channel"] % channels
        busy = generator.choice(anywhere[:_BUSY_CHANNELS], count)
        inputs["channel"] = np.where(generator.random(count) < 0.8, busy, anywhere)
    return {name: inputs[name].astype(payload_type(width)) for name, width in core.inputs.items()}
