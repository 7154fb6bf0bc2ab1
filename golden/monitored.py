"""A health test's model beside a monitor's."""

from typing import Any

import numpy as np

from fewbits.golden.decider import DeciderModel, DecisionTally
from fewbits.golden.model import Columns, model
from fewbits.spec.monitored import MonitoredHealth


@model.register(MonitoredHealth)
class MonitoredHealthModel:
    """Gives each sample to both parts, and latches the monitor's alarm."""

    def __init__(self, core: MonitoredHealth) -> None:
        """Start both models. The monitor's alarm is up at once unless its decider resets to 0."""
        self._test, self._monitor = model(core.test), model(core.monitor)
        self._flagged = np.bool_(DeciderModel(core.monitor.decider).decision(channel=0))

    def feed(self, inputs: Columns) -> Columns:
        """Return both alarms after each of the next samples, and their OR.

        The test latches its own alarm. The monitor's is any decision but 0, and `_flagged` keeps it
        from one call to the next.
        """
        failed = self._test.feed(inputs)["decision"]
        flagged = np.logical_or.accumulate(self._monitor.feed(inputs)["decision"]) | self._flagged
        self._flagged |= flagged.any()
        flags = flagged.view(np.uint8)
        return {"test_alarm": failed, "monitor_alarm": flags, "decision": failed | flags}

    def tally(self) -> "AlarmsTally":
        """Return an empty tally of the alarms."""
        return AlarmsTally()


class AlarmsTally:
    """The decision's figures, and the sample that raised each alarm."""

    def __init__(self) -> None:
        names = "test_alarm", "monitor_alarm", "decision"
        self._tallies = {name: DecisionTally(hypotheses=2, first_decision=0) for name in names}

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Count the next outputs."""
        for name, each in self._tallies.items():
            each.add(inputs, {"decision": outputs[name]})

    def figures(self) -> dict[str, Any]:
        """Return the figures of the decision, and the sample that raised each alarm."""
        found = {name: each.figures() for name, each in self._tallies.items()}
        # The decision is the OR of the alarms. An alarm is latched, so its first change raises it.
        either = found.pop("decision")
        return either | {name: figures["first_change"] for name, figures in found.items()}
