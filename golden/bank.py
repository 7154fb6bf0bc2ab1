"""The bank: a decider's model with a state for each channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.decider import DeciderModel, DecisionTally
from fewbits.golden.model import Columns, model
from fewbits.loops import compiled
from fewbits.spec.bank import Bank


@model.register(Bank)
class BankModel(DeciderModel):
    """A decider's model with a state for each channel, whose outputs repeat the channel."""

    def __init__(self, core: Bank) -> None:
        super().__init__(core.decider, core.channels)

    def feed(self, inputs: Columns) -> Columns:
        """Return the channel and its decision after each of the next inputs."""
        return {"channel": inputs["channel"], **super().feed(inputs)}

    def tally(self) -> "BankTally":
        """Return an empty tally of the decisions."""
        return BankTally(self._core.hypotheses, self.decision(0), len(self._states))


class BankTally(DecisionTally):
    """The tally of a bank, where a change is a decision that differs from its channel's last."""

    def __init__(self, hypotheses: int, first_decision: int, channels: int) -> None:
        """Start every channel at `first_decision`, the decision after reset."""
        super().__init__(hypotheses, first_decision)
        self._latest = np.full(channels, first_decision, np.uint8)

    def changed(self, inputs: Columns, decisions: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Return whether each decision differs from the previous one of its channel."""
        return _compare(self._latest, inputs["channel"], decisions)

    def figures(self) -> dict[str, Any]:
        """Return a decider's figures, and the channels whose last decision is not 0."""
        return super().figures() | {"channels_not_at_0": np.flatnonzero(self._latest).tolist()}


@compiled()
def _compare(
    latest: NDArray[np.uint8], channels: NDArray[np.uint32], decisions: NDArray[np.uint8]
) -> NDArray[np.bool_]:
    """Return whether each decision differs from its channel's `latest`, which it updates."""
    changed = np.empty(len(decisions), np.bool_)
    for index, channel in enumerate(channels):
        changed[index] = latest[channel] != decisions[index]
        latest[channel] = decisions[index]
    return changed
