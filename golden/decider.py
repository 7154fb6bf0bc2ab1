"""Runs any decider's registers on samples."""

from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.lfsr import Draws
from fewbits.golden.model import Columns, model, sample_number, tally
from fewbits.golden.registers import registers
from fewbits.golden.strides import MAX_STATES, Strides
from fewbits.loops import compiled
from fewbits.spec.core import Decider
from fewbits.spec.leaning import resting_sample
from fewbits.spec.timed import Timed

LONG_CHUNK = 1 << 17
"""So many samples at once are worth a table."""


@model.register(Decider)
class DeciderModel:
    """One copy of a decider for each channel. All draw from one LFSR, once for each sample."""

    def __init__(self, core: Decider, channels: int = 1) -> None:
        self._core, self._registers = core, registers(core)
        self._states = np.tile(np.array(self._registers.start, np.int32), (channels, 1))
        self._phases = np.zeros(channels, np.int64)
        self._draws = Draws(core.lfsr) if core.lfsr else None
        self._staged = np.zeros((channels, self._registers.delay), np.uint16)
        resting = core.synchronize and resting_sample(core)
        self._synchronizer = np.full(core.synchronizer_bits, resting, np.uint8)
        self._latched = core.latch and bool(self._registers.decisions[self._registers.start[0]])

    def feed(self, inputs: Columns) -> Columns:
        decisions = self._decide(inputs)
        if self._core.latch:  # nothing in a stream clears it
            decisions = np.maximum.accumulate(decisions | self._latched)
            self._latched = self._latched or bool(decisions.any())
        return {"decision": decisions}

    def decision(self, channel: int) -> int:
        return int(self._registers.decisions[self._states[channel, 0]])

    def held(self, channel: int) -> tuple[list[int], int]:
        """A channel's registers, and how far its timer has come."""
        return self._states[channel].tolist(), int(self._phases[channel])

    def restart(self, channel: int) -> None:
        """Return one channel to its state after reset."""
        self._states[channel] = self._registers.start
        self._phases[channel] = self._staged[channel] = 0

    def _decide(self, inputs: Columns) -> NDArray[np.uint8]:
        samples, channels = self._samples(inputs), inputs.get("channel")
        events = self._events(inputs)
        if len(samples) >= LONG_CHUNK and events is None and channels is None and self._strides:
            return self._strides.walk(self._states, samples)
        return self._registers.walk(self._states, samples, events, channels)

    @cached_property
    def _strides(self) -> Strides | None:
        reads_bits = self._core.alphabet == 2 and self._registers.letters is None
        is_small = prod(self._registers.sizes) <= MAX_STATES
        return Strides(self._registers) if reads_bits and is_small else None

    def _samples(self, inputs: Columns) -> NDArray[Any]:
        """A word of more than 64 flags is a row of integers."""
        samples, core, letters = inputs["sample"], self._core, self._registers.letters
        if core.synchronize:
            samples, self._synchronizer = np.split(
                np.r_[self._synchronizer, samples], [len(samples)]
            )
        if letters is None or not isinstance(core, Timed):
            return samples
        if core.input == "flags":
            samples = np.bitwise_count(samples)
        counts = letters[samples.sum(axis=1) if samples.ndim > 1 else samples]
        if core.stages:
            _delay(self._staged, inputs.get("channel"), counts)
        return counts

    def _events(self, inputs: Columns) -> NDArray[np.uint32] | None:
        count, core, period = len(inputs["sample"]), self._core, self._registers.period
        if self._draws:
            return self._draws.take(count)
        if period is None:
            return None
        ticks = inputs.get("tick", np.ones(count, np.uint32)).astype(np.uint32)
        every = core.timer_counts if isinstance(core, Timed) else period
        _divide(every, self._phases, inputs.get("channel"), ticks)
        return ticks


@compiled()
def _divide(
    every: int,
    phases: NDArray[np.int64],
    channels: NDArray[np.uint32] | None,
    ticks: NDArray[np.uint32],
) -> None:
    """Keep only the last of `every` ticks of each channel."""
    for index in range(len(ticks)):
        channel = 0 if channels is None else channels[index]
        phase = phases[channel] + ticks[index]
        ticks[index], phases[channel] = (1, 0) if phase == every else (0, phase)


@compiled()
def _delay(
    staged: NDArray[np.uint16], channels: NDArray[np.uint32] | None, counts: NDArray[np.uint16]
) -> None:
    """Pass each count through its channel's row of `staged`."""
    for index in range(len(counts)):
        row = staged[0 if channels is None else channels[index]]
        for stage in range(len(row)):
            row[stage], counts[index] = counts[index], row[stage]


@tally.register(Decider)
class DecisionTally:
    """The last decision, the share of samples for each, and how often and when it changed."""

    def __init__(self, core: Decider) -> None:
        held = registers(core)
        self.last = int(held.decisions[held.start[0]])
        self._counts = np.zeros(core.hypotheses, np.int64)
        self._changes = 0
        self._first_change: int | None = None

    def add(self, inputs: Columns, outputs: Columns) -> None:
        decisions = outputs["decision"]
        changed = self.changed(inputs, decisions)
        if self._first_change is None and changed.any():
            before = int(self._counts.sum())
            self._first_change = sample_number(inputs, int(changed.argmax()), before)
        self._changes += int(np.count_nonzero(changed))
        self.last = int(decisions[-1])
        others = [int(np.count_nonzero(decisions == k)) for k in range(1, len(self._counts))]
        self._counts += [len(decisions) - sum(others), *others]

    def changed(self, inputs: Columns, decisions: NDArray[np.uint8]) -> NDArray[np.bool_]:
        changed = np.empty(len(decisions), np.bool_)
        changed[0] = decisions[0] != self.last
        np.not_equal(decisions[1:], decisions[:-1], out=changed[1:])
        return changed

    def figures(self) -> dict[str, Any]:
        return {
            "decision": self.last,
            "occupancy": (self._counts / self._counts.sum()).tolist(),
            "changes": self._changes,
            "first_change": self._first_change,
        }
