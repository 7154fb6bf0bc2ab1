"""A `RamPipeline` in which an access can also clear its entry.

Such a table begins an *access* on each clock. Some clocks later, as the oldest, the access finds
its `entry` and gives the `updated` value, which shows as `written` on the next clock. `start` is an
entry's value after reset.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named
from fewbits.rtl.pipeline import registered
from fewbits.rtl.ports import drive
from fewbits.rtl.ram_pipeline import RamPipeline


class ClearingRam(RamPipeline):
    """A clock before its `entry`, an access says whether it `clears`, and whether it then `steps`.

    One that clears finds `start` as its `entry`, and what it replaces as `held`. One that steps
    leaves `stepped` there, which takes the place of `updated`.

    Clearing is a synchronous reset of `entry`, and so adds nothing to the loop through `stepped`.
    """

    def __init__(self, layout: data.Layout, *, depth: int, start: Any) -> None:
        super().__init__(layout, depth=depth, start=start)
        self.clears, self.steps = Signal(name="clears"), Signal(name="steps")
        self.stepped, self.held = Signal(layout, name="stepped"), Signal(layout, name="held")

    def _entry(self, m: Module, copy: Value, shared: Value) -> Value:
        """Return the oldest access's entry, and drive `updated` and `held`.

        The arguments are for the access that will be the oldest on the next clock. `copy` lacks the
        update of the access just ahead, which matters if their entry is `shared`. The result is
        `start` if this access clears, or if that one cleared the entry without stepping. `held` is
        the entry as it was before this access's own clear.
        """
        start = constant("START", self.shape.const(self.start).as_bits(), "a cleared entry")
        erasing = self.clears & ~self.steps
        erasing = registered(m, erasing, "erasing", "the oldest access only clears")
        restarts = named("restarts", self.clears | shared & erasing)
        entry = Mux(restarts, start, Mux(shared, self.stepped, copy))
        passed = registered(m, shared, "passed", "the access just ahead wrote its entry")
        drive(
            m,
            self,
            updated=Mux(erasing, start, self.stepped),
            held=Mux(
                passed,
                self.written,
                registered(m, copy, "copy", "the entry without that write"),
            ),
        )
        return registered(m, entry, "entry", "for the oldest access to step from")
