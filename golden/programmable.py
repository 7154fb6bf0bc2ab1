"""The programmable bucket, whose numbers may change with every word."""

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.decider import DeciderModel
from fewbits.golden.model import Columns, model
from fewbits.loops import compiled
from fewbits.spec.programmable import NUMBERS, Programmable


@model.register(Programmable)
class ProgrammableModel(DeciderModel):
    """A bucket that reads its numbers with each word. It counts and latches as a fixed one does."""

    def __init__(self, core: Programmable) -> None:
        """Start from level 0, and keep the first setting's numbers for those that are not ports.

        The base class is given the first setting's fixed bucket, and serves for counting words and
        for the latch. `_rule` and `_state` are the arguments of `_run`, with a sign of −1 if
        `core.decisions` are 1/0. Without a port `tick`, every word is a tick.
        """
        super().__init__(core.deciding)
        self._without_ports = {"tick": 1, **core.settings[0]}
        self._rule = 1 - 2 * core.decisions[0], core.jump, core.once
        self._state = np.zeros(4, np.int64)

    def _decide(self, inputs: Columns) -> NDArray[np.uint8]:
        """Return the decisions, from a row for each word with its count and its numbers.

        It takes the place of the base class's step, and gives the decisions before any latch.
        `_samples` returns each word's capped count. A number that is no input has its fixed value
        in every row, and an upper step that the core lacks is the lower one.
        """
        given = self._without_ports | dict(inputs)
        numbers = (given.get(name, given[name.removeprefix("upper_")]) for name in NUMBERS)
        columns = np.broadcast_arrays(self._samples(inputs), given["tick"], *numbers)
        return _run(self._state, np.stack(columns, axis=1, dtype=np.int64), *self._rule)


@compiled()
def _run(
    state: NDArray[np.int64], rows: NDArray[np.int64], sign: int, jump: bool, once: bool
) -> NDArray[np.uint8]:
    """Step the bucket through `rows`, and return the decision after each.

    A row has a word's count of ones, its tick, and the `NUMBERS` in force on that clock. `state`
    carries the level, the decision, whether this period has had a one, and its ticks so far, from
    call to call. The level is always evidence for decision 1, so `sign` is −1 if ones speak for
    decision 0, and else +1.

    Each one adds `up`, and the end of a period takes off `down`, or in the decision of a high count
    `upper_up` and `upper_down`. With `once`, only that end moves the level: up if the period had a
    one. With `jump`, a new decision sends the level to its far end.
    """
    decisions = np.empty(len(rows), np.uint8)
    level, decision, had_one, ticks = state
    for index in range(len(rows)):
        count, tick, period, threshold, top, up, down, upper_up, upper_down = rows[index]
        if decision == (sign > 0):
            up, down = upper_up, upper_down
        ticks += tick
        ends = tick and ticks >= period
        had_one = max(had_one, count)
        change = ends * (up if had_one else -down) if once else count * up - ends * down
        if ends:
            ticks = had_one = 0
        target = level + sign * change
        level = max(0, min(target, top))
        # The hardware compares the sum before it is clamped, so this does too. It matters only if
        # the ports give a threshold of 0, or one above the top.
        if (target >= threshold) != decision:
            decision = 1 - decision
            if jump:
                level = top * decision
        decisions[index] = decision
    state[:] = level, decision, had_one, ticks
    return decisions
