"""Transition logic of the bucket whose numbers are ports."""

from dataclasses import replace
from typing import Any

from amaranth import Const, Module, Value
from amaranth.lib import data

from fewbits.rtl.bucket import BucketRule, Leak
from fewbits.rtl.labels import constant
from fewbits.rtl.rule import Field, Inputs, Update, rule
from fewbits.rtl.timed import TimedRule
from fewbits.spec.programmable import Programmable


@rule.register(Programmable)
class ProgrammableRule(TimedRule):
    """The logic of a bucket that reads its period, and perhaps more numbers, from ports."""

    decision_field = "upper"

    def __init__(self, core: Programmable) -> None:
        """Size the fields for the largest setting, and keep the first setting's rule as `_fixed`.

        `core.deciding` is a bucket with the first setting's numbers. The decision has a flip-flop
        of its own, so that it depends on no port. The timer that the base class declares is
        replaced by one that starts from 1, to be compared with the port `period` as it is.
        """
        self.core = core
        self._fixed = BucketRule(core.deciding)
        fields = {
            "level": Field(max(core.tops) + 1, "the evidence for decision 1"),
            "seen": self._fixed.fields["seen"],
            "upper": Field(2, "the level has reached the threshold"),
        }
        super().__init__(core.deciding, fields)
        self.fields["timer"] = Field(max(core.periods) + 1, "counts from 1 to period", Const(1))

    def is_due(self, timer: Value, inputs: Inputs) -> Value:
        """Return whether the period ends, as it does at once past a newly shortened one."""
        return timer >= inputs.numbers["period"]

    def respond(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Move the level by this clock's count and tick, and keep its decision."""
        update(upper=self._leak(inputs).move(m, state, state.upper, inputs, update))

    def _leak(self, inputs: Inputs) -> Leak:
        """Return the level's logic, with a port in place of each constant that has one.

        `inputs.numbers` has the ports, by the names of `Leak`'s fields, and `period` for the timer.
        Here the level is always evidence for decision 1, while a fixed bucket's always rises on
        ones. So if ones speak for decision 0 (`falling`), the level is upside down, and the fixed
        threshold, which counts from the other end, does not serve.
        """
        fixed = self._fixed.leak
        falling = self.core.decisions[0]
        ports = {name: port for name, port in inputs.numbers.items() if name != "period"}
        if not ports and not falling:
            # Stages ask for speed, and then the timer's comparison with a port is the longest path.
            return replace(fixed, has_late_tick=self.core.stages > 0)
        threshold = constant("THRESHOLD", self.core.thresholds[0], "levels from here decide 1")
        own: dict[str, Any] = {"threshold": threshold, "falling": falling}
        return Leak(**vars(fixed) | own | ports)
