"""Counting the ones in each block of samples, for the star and the window."""

from dataclasses import dataclass

from amaranth import Module, Signal, Value
from amaranth.lib import data

from fewbits.rtl.logic import at_least


@dataclass(frozen=True)
class BlockCount:
    """The position in a block of `length` samples, and its ones so far, held at `limit`."""

    length: int
    limit: int

    @property
    def fields(self) -> dict[str, range]:
        return {"position": range(self.length), "count": range(min(self.limit + 1, self.length))}

    def step(
        self, m: Module, state: data.View, sample: Value, successor: data.View
    ) -> tuple[Value, Value]:
        """Returns whether `sample` ends the block, and the count with it."""
        if self.length == 1:
            return Value.cast(1), sample
        last = at_least(state.position, self.length - 1)
        total = Signal(range(self.limit + 1))
        m.d.comb += total.eq(state.count + (sample & ~at_least(state.count, self.limit)))
        with m.If(last):
            m.d.comb += [successor.position.eq(0), successor.count.eq(0)]
        with m.Else():
            m.d.comb += [successor.position.eq(state.position + 1), successor.count.eq(total)]
        return last, total
