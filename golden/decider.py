"""Runs any decider's machine on samples."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from fewbits.golden.lfsr import Words
from fewbits.golden.machines import machine
from fewbits.golden.model import Columns, model, tally
from fewbits.spec.core import Decider


@model.register(Decider)
class DeciderModel:
    """One copy of a decider for each channel. All draw from one LFSR, a word per sample."""

    def __init__(self, core: Decider, channels: int = 1) -> None:
        self._machine = machine(core)
        self._states = np.full(channels, self._machine.start, np.int32)
        self._words = Words(core.lfsr) if core.lfsr else None
        self._word_bits = core.lfsr.width if core.lfsr else 0

    def feed(self, inputs: Columns) -> Columns:
        samples = inputs["sample"]
        decisions = np.empty(len(samples), np.uint8)
        _walk(
            self._machine.moves,
            self._machine.decisions,
            self._states,
            samples,
            self._events(len(samples)),
            inputs.get("channel"),
            decisions,
        )
        return {"decision": decisions}

    def _events(self, count: int) -> NDArray[np.uint8] | None:
        if self._words is None:
            return None
        return self._machine.events(self._words.take(count), self._word_bits)


@numba.njit(cache=True, nogil=True)
def _walk(
    moves: NDArray[np.int32],
    verdicts: NDArray[np.uint8],
    states: NDArray[np.int32],
    samples: NDArray[np.uint8],
    events: NDArray[np.uint8] | None,
    channels: NDArray[np.uint32] | None,
    decisions: NDArray[np.uint8],
) -> None:
    for index in range(len(samples)):
        channel = 0 if channels is None else channels[index]
        event = 0 if events is None else events[index]
        state = moves[states[channel], samples[index], event]
        states[channel] = state
        decisions[index] = verdicts[state]


@tally.register(Decider)
class DecisionTally:
    """The last decision, the share of samples for each, and how often and when it changed."""

    def __init__(self, core: Decider) -> None:
        moore = machine(core)
        self.last = int(moore.decisions[moore.start])
        self._counts = np.zeros(core.hypotheses, np.int64)
        self._changes = 0
        self._first_change: int | None = None

    def add(self, inputs: Columns, outputs: Columns) -> None:
        decisions = outputs["decision"]
        changed = self.changed(inputs, decisions)
        if self._first_change is None and changed.any():
            self._first_change = int(self._counts.sum() + changed.argmax()) + 1
        self._changes += int(np.count_nonzero(changed))
        self.last = int(decisions[-1])
        self._counts += [np.count_nonzero(decisions == k) for k in range(len(self._counts))]

    def changed(self, inputs: Columns, decisions: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return np.not_equal(np.diff(decisions, prepend=np.uint8(self.last)), 0)

    def figures(self) -> dict[str, Any]:
        return {
            "decision": self.last,
            "occupancy": (self._counts / self._counts.sum()).tolist(),
            "changes": self._changes,
            "first_change": self._first_change,
        }
