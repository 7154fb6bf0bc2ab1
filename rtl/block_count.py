"""Counting the ones in each block of samples, for the star and the window.

A `Field` of the state is given its number of values, its comment, and its value after reset if that
is not 0. `update` gives fields their next values, and the others keep theirs.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from amaranth import Const, Module, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named, numbered
from fewbits.rtl.logic import at_least, reached
from fewbits.rtl.rule import LONG, Field, Update


class Observation(NamedTuple):
    """What a sample does to a block."""

    complete: Value
    reaches: list[Value]
    """For each threshold, whether the count with this sample is there."""
    counts: Value
    """Whether the sample adds one to the count."""


class BlockCount:
    """The position in a block of `length` samples, and its `counted` symbols so far.

    The count is compared with `thresholds`, and stops at the last. A block of one sample counts as
    that sample's value.
    """

    def __init__(self, length: int, thresholds: Sequence[int], counted: str = "ones") -> None:
        """Name the constants and the two fields.

        The count never needs to hold `length`, since the block's last sample clears it.
        `self.thresholds` is keyed by the suffix of each one's name. In a block of more than `LONG`
        samples the constants are parameters, so that a test bench can shorten it.
        """
        self.length, self.counted = length, counted
        self.limit = max(thresholds, default=0)
        self.last = constant(
            "LAST", length - 1, "the last position in a block", adjustable=length > LONG
        )
        self.thresholds = {
            suffix: constant(
                f"THRESHOLD{suffix}",
                threshold,
                f"in {counted} of a block",
                adjustable=length > LONG,
            )
            for suffix, threshold in numbered(thresholds).items()
        }
        self.fields = {
            "position": Field(length, "samples of this block so far"),
            "count": Field(
                min(self.limit + 1, length), f"{counted} among them, as far as it matters"
            ),
        }

    def observe(self, state: data.View, sample: Value) -> Observation:
        """Return what `sample` does to the block that `state` has counted so far.

        A threshold is reached if the count is there already, or is one short and this sample
        counts. At the highest threshold the count is `full`, and stops, unless that threshold is
        the whole block, which no count holds. A block of one sample keeps no count, so its sample
        is compared directly.
        """
        if self.length == 1:
            bounds = self.thresholds.items()
            reaches = [named(f"reaches{suffix}", at_least(sample, it)) for suffix, it in bounds]
            return Observation(Const(1), reaches, Const(0))
        complete = reached(state.position, self.last)
        complete = named("complete", complete, "this sample ends the block")
        full, reaches = Const(0), []
        for suffix, threshold in self.thresholds.items():
            if threshold.value == self.limit < self.length:
                already = full = named("full", reached(state.count, threshold), "the count stops")
            else:
                already = at_least(state.count, threshold)
            # An adder's output would need cells of its own, beside the count's.
            now = already | sample & (state.count == (threshold - 1)[: len(state.count)])
            reaches.append(named(f"reaches{suffix}", now))
        return Observation(complete, reaches, sample & ~full)

    @contextmanager
    def at_the_end(
        self, m: Module, state: data.View, seen: Observation, update: Update
    ) -> Iterator[None]:
        """Count the sample, and make the body of the `with` apply on a block's last."""
        with m.If(seen.complete):
            update(position=0, count=0)
            yield
        with m.Else():
            update(position=state.position + 1, count=state.count + seen.counts)
