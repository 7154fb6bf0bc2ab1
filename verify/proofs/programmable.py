"""The proof of a bucket whose numbers are ports: for each setting, and for any change of them.

A *setting* is one set of values that firmware may give those ports. `period` is always a port, and
any other number only if it differs between settings. The `level` runs from 0 to `top`, and the
register `upper` is the decision, which is 1 from `threshold` up. With `core.once`, the register
`seen` says that the period has had a one.

`value` gives a port or a register as BDDs, lowest bit first, and [] if there is none. `after` gives
flip-flops after a clock, and `require` refutes the claim unless a BDD is always true. `tables`
pairs the gates' machine with the analyzed one, for each setting.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.tables import machine
from fewbits.spec.programmable import Programmable
from fewbits.verify.extract.diagrams import Formula, Number
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.gates import refute_if
from fewbits.verify.proofs.timed import TimedProof


@proof_of.register(Programmable)
class ProgrammableProof(TimedProof):
    """Proves the timer for every period on its port, and the machine for each setting."""

    first = 1
    """The timer's first count. Its last is the value on the port `period`."""

    def own_claims(self) -> Iterator[Claim]:
        """Yield the claims of a bucket, and then the claim `change`."""
        self.every_input += f", in each of {len(self.models)} settings"
        yield from super().own_claims()
        statement = "One word after its ports change, it is in a state of the new bucket"
        scope = "every state and all values on the ports"
        yield self.claim("change", statement, self._change, scope)

    @cached_property
    def models(self) -> list[Machine]:
        """The analyzed machine of each setting."""
        return [machine(self.core.bucket(setting)) for setting in range(len(self.core.settings))]

    def timer_limits(self) -> tuple[Number, Formula]:
        """Return the timer's last count, and the condition that its present count is legal.

        The last is the port `period`. Every count is legal, since the period can shrink.
        """
        return self.value("period"), self.true

    def timer_at(self, *, due: bool) -> tuple[int, dict[str, int]]:
        """Return a timer's count and port values with which the period ends now, if it is `due`.

        The period is set to 1, so the count 1 ends it and 0 does not.
        """
        return int(due), {"tick": due, "period": 1}

    def check_machine(self) -> None:
        """Refute unless each setting has the analyzed period and the analyzed machine.

        The port counts ticks, each of `tick_period` valid clocks, or else single ones. The model's
        period is in valid clocks, and is None if every one ends a period.
        """
        for period, model in zip(self.core.periods, self.models, strict=True):
            differs = period * (self.core.tick_period or 1) != (model.period or 1)
            refute_if(differs, f"a period of {period:,} is not the one that was analyzed")
        super().check_machine()

    def _change(self) -> None:
        """Check one word under any ports. By the timer's claim, its count does not matter.

        First, BDDs show that after one valid clock the level is within the top, and the decision is
        the level's if the threshold is from 1 to the top. Then, for each setting, every state of
        the analyzed bucket is mapped to the gates' code for it, and the two must move and decide
        alike.
        """
        threshold, top = (
            self.value(name) or self.number(self.core.settings[0][name])
            for name in ("threshold", "top")
        )
        before = self.value("level")
        *level, upper = self.after(self.register("level", "upper"), valid=1)
        # No values can take the level past a top that is a constant. Past it is an unused code.
        possible = self.no_latched_alarm & (
            self.true if self.port("top") else self.at_least(top, before)
        )
        shown = {"level": before, "threshold": threshold, "top": top}
        within = self.at_least(top, level)
        self.require(possible.imp(within), "the level stays past the top", **shown)
        sensible = possible & self.at_least(top, threshold) & ~self.equal(threshold, [])
        decided = upper.equiv(self.at_least(level, threshold))
        self.require(sensible.imp(decided), "the decision is not the level's", **shown)

        # A change can leave it on a level that the new setting never reaches from reset.
        for setting, (hardware, model) in enumerate(self.tables):
            # The model numbers its states by level, and then by `seen`. The gates' level is the
            # distance from the model's start, since they always reset to 0.
            levels, seen = np.divmod(np.arange(model.states), 1 + self.core.once)
            levels = abs(levels - levels[model.start])
            codes = self._codes(level=levels, seen=seen, upper=model.decisions.astype(int))
            alike = (hardware.edges[codes] == codes[model.edges]).all(axis=1)
            alike &= hardware.decisions[codes] == model.decisions
            fault = f"in setting {setting} it leaves level {levels[alike.argmin()]} wrongly"
            refute_if(not alike.all(), fault)

    def _codes(self, **registers: NDArray[np.int64]) -> Any:
        """Return the states of the gates' machine in which the `registers` have those values.

        Bit n of a state is the flip-flop `self.machine[n]`, so each register's bits are moved
        there.
        """
        return sum(
            (values >> bit & 1) << self.machine.index(place)
            for name, values in registers.items()
            for bit, place in enumerate(self.register(name))
        )
