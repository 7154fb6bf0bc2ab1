"""The model of any decider: its registers, behind its synchronizer, its stages and its timer.

`Registers` describes one kind of decider. Its `run` steps a row of registers in place for each
sample and event, and returns the decisions. `sizes` has each register's number of values. `letters`
maps a word's number of ones to its count, and is None for a kind that takes no words. `period` is
the valid clocks in a period or a block, and is None if the model has no timer.
"""

from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.byte_table import MAX_STATES, ByteTable
from fewbits.golden.lfsr import Draws
from fewbits.golden.model import Columns, model, sample_number
from fewbits.golden.registers import registers
from fewbits.loops import compiled
from fewbits.spec.core import Decider

LONG_CHUNK = 1 << 17
"""So many samples at once are worth a table."""


@model.register(Decider)
class DeciderModel:
    """One copy of a decider for each channel. All draw from one LFSR, once for each sample."""

    def __init__(self, core: Decider, channels: int = 1) -> None:
        """Start each channel from reset.

        A channel has a row of `_states` for its registers, of which the first indexes the
        decisions. It also has its timer's count in `_phases`, and a row of `_staged` for the counts
        in its front end's pipeline.

        A synchronizer starts full of the bit that leads to decision 0. Only a core that has one is
        asked for that bit, since not every kind can name it. A latch is set from the start if reset
        decides 1.
        """
        self._core, self._registers = core, registers(core)
        self._states = np.array([self._registers.start] * channels, np.int32)
        self._phases = np.zeros(channels, np.int64)
        self._draws = Draws(core.lfsr) if core.lfsr else None
        self._staged = np.zeros((channels, self._registers.delay), np.uint16)
        resting = core.synchronize and core.resting_sample
        self._synchronizer = np.full(core.synchronizer_bits, resting, np.uint8)
        self._latched = np.bool_(self.decision(0))

    def feed(self, inputs: Columns) -> Columns:
        """Return the decision after each of the next inputs.

        With a latch, every decision from the first 1 on is 1, in later calls too.
        """
        decisions = self._decide(inputs)
        if self._core.latch:  # nothing in a stream clears it
            decisions = np.maximum.accumulate(decisions | self._latched)
            self._latched |= decisions.any()
        return {"decision": decisions}

    def decision(self, channel: int) -> int:
        """Return the present decision of one channel."""
        return int(self._registers.decisions[self._states[channel, 0]])

    def held(self, channel: int) -> dict[str, int]:
        """Return a channel's registers, by the names of the hardware's fields.

        Registers that the hardware may code otherwise have no name, and are left out. A timer is
        listed twice, since a timed core calls it `timer`, and a star or a window `position`.
        """
        registers = dict(zip(self._registers.names, self._states[channel].tolist(), strict=False))
        timers = ("timer", "position") if self._registers.period else ()
        return registers | dict.fromkeys(timers, int(self._phases[channel]))

    def tally(self) -> "DecisionTally":
        """Return an empty tally of the decisions."""
        return DecisionTally(self._core.hypotheses, self.decision(0))

    def restart(self, channel: int) -> None:
        """Return one channel to its state after reset."""
        self._states[channel] = self._registers.start
        self._phases[channel] = self._staged[channel] = 0

    def _decide(self, inputs: Columns) -> NDArray[np.uint8]:
        """Step the registers through `inputs`, and return the decisions before any latch.

        A long run of plain bits goes through a table, eight at a time, if the decider is small.
        """
        samples, channels = self._samples(inputs), inputs.get("channel")
        events = self._events(inputs)
        if len(samples) >= LONG_CHUNK and events is None and channels is None and self._byte_table:
            return self._byte_table.run(self._states, samples)
        return self._registers.run(self._states, samples, events, channels)

    @cached_property
    def _byte_table(self) -> ByteTable | None:
        """The table that steps eight bits at once, if the decider is small and reads plain bits."""
        reads_bits = self._core.alphabet == 2 and self._registers.letters is None
        is_small = prod(self._registers.sizes) <= MAX_STATES
        return ByteTable(self._registers) if reads_bits and is_small else None

    def _samples(self, inputs: Columns) -> NDArray[Any]:
        """Return what the registers see of each input. Over 64 flags come as a row of integers.

        A synchronizer delays the samples. A word then becomes its number of ones, `letters` mirrors
        and caps that, and the front end's pipeline delays it.
        """
        samples, core, letters = inputs["sample"], self._core, self._registers.letters
        if core.synchronize:
            samples, self._synchronizer = np.split(
                np.r_[self._synchronizer, samples], [len(samples)]
            )
        if letters is None:
            return samples
        if core.input == "flags":
            samples = np.bitwise_count(samples)
        counts = letters[samples.sum(axis=1) if samples.ndim > 1 else samples]
        if core.stages:
            _delay(self._staged, inputs.get("channel"), counts)
        return counts

    def _events(self, inputs: Columns) -> NDArray[np.uint32] | None:
        """Return each input's random draw, or whether it ends a period, or None for neither.

        A period is `every` pulses of the port `tick`. Without that port, each input is a pulse.

        `core.tick_period` is the valid clocks between those pulses, or None without the port.
        """
        count, core, period = len(inputs["sample"]), self._core, self._registers.period
        if self._draws:
            return self._draws.take(count)
        if period is None:
            return None
        ticks = np.full(count, inputs.get("tick", 1), np.uint32)
        every = period // (core.tick_period or 1)
        _divide(every, self._phases, inputs.get("channel"), ticks)
        return ticks


@compiled()
def _divide(
    every: int,
    phases: NDArray[np.int64],
    channels: NDArray[np.uint32] | None,
    ticks: NDArray[np.uint32],
) -> None:
    """Keep only the last of `every` ticks of each channel.

    `ticks` changes in place, and `phases` has each channel's count towards the next.
    """
    for index in range(len(ticks)):
        channel = 0 if channels is None else channels[index]
        phase = phases[channel] + ticks[index]
        ticks[index], phases[channel] = (1, 0) if phase == every else (0, phase)


@compiled()
def _delay(
    staged: NDArray[np.uint16], channels: NDArray[np.uint32] | None, counts: NDArray[np.uint16]
) -> None:
    """Pass each count through its channel's row of `staged`.

    The row is a shift register with the newest first. Each of `counts` is replaced by the one that
    falls out.
    """
    for index in range(len(counts)):
        row = staged[0 if channels is None else channels[index]]
        for stage in range(len(row)):
            row[stage], counts[index] = counts[index], row[stage]


class DecisionTally:
    """The last decision, the share of samples for each, and how often and when it changed."""

    def __init__(self, hypotheses: int, first_decision: int) -> None:
        """Start with no samples, and with `first_decision`, the one after reset, as the last."""
        self.last = first_decision
        self._counts = np.zeros(hypotheses, np.int64)
        self._changes = 0
        self._first_change: int | None = None

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Count the next decisions.

        The first change is kept as the number of its sample in the whole run, from 1.
        `sample_number` finds that from its index in this chunk and the inputs `before` it.
        """
        decisions = outputs["decision"]
        changed = self.changed(inputs, decisions)
        if self._first_change is None and changed.any():
            before = int(self._counts.sum())
            self._first_change = sample_number(inputs, int(changed.argmax()), before)
        self._changes += int(np.count_nonzero(changed))
        self.last = int(decisions[-1])
        self._counts += [np.count_nonzero(decisions == each) for each in range(len(self._counts))]

    def changed(self, inputs: Columns, decisions: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Return whether each decision differs from the one before it."""
        return np.not_equal(decisions, np.append(np.uint8(self.last), decisions[:-1]))

    def figures(self) -> dict[str, Any]:
        """Return the figures of all decisions so far."""
        return {
            "decision": self.last,
            "occupancy": (self._counts / self._counts.sum()).tolist(),
            "changes": self._changes,
            "first_change": self._first_change,
        }
