"""One module for several thresholds, among which firmware chooses."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.timed import Bucket, Worded

MAX_SETTINGS = 32
NUMBERS = ("period", "threshold", "top", "up", "down", "upper_up", "upper_down")
_SHARED = (*(field.name for field in fields(Worded)), "decisions", "jump", "once")


class Programmable(Worded):
    """A bucket that takes its numbers from ports, with the settings that firmware may give them.

    Each list has an entry for each setting, or one for all. `period` is a port, and so is each
    other number that differs between settings. The level runs from 0, where it resets, to `top`,
    and the decision is 1 from `threshold` up. So where `decisions` are 1/0, ones lower the level.
    `upper_ups` and `upper_downs` are the steps while the decision is that of a high count.

    A period is so many valid clocks or, with a `tick_period`, so many pulses on the port `tick`.
    """

    kind = "programmable"
    headline = ("periods",)

    periods: tuple[int, ...] = (10, 100)
    thresholds: tuple[int, ...] = (7,)
    tops: tuple[int, ...] = (15,)
    ups: tuple[int, ...] = (2,)
    downs: tuple[int, ...] = (1,)
    upper_ups: tuple[int, ...] | None = None
    upper_downs: tuple[int, ...] | None = None
    decisions: tuple[int, ...] = (0, 1)
    jump: bool = True
    once: bool = False
    tick_period: int | None = None

    @classmethod
    def of(cls, buckets: Sequence[Bucket]) -> Self:
        """Return the core whose settings are `buckets`, which may differ only in their numbers.

        A setting's period is what its bucket's timer counts up to: clocks, or pulses on `tick`. A
        bucket's `sizes` and `decisions` are those of its lower and its upper part.
        """
        shared = {key: getattr(buckets[0], key) for key in (*_SHARED, "tick_period")}
        for key, value in shared.items():
            if any(getattr(bucket, key) != value for bucket in buckets):
                raise InputError(f"one module has one {key}, and these buckets differ in it")
        # The threshold is the size of the part that decides 0.
        rows = [
            {"period": b.timer_counts, "threshold": b.sizes[b.decisions[0]], "top": b.levels - 1}
            | b.steps
            for b in buckets
        ]
        lists: dict[str, Any] = {}
        for number in NUMBERS:
            column = [row[number] for row in rows]
            # An upper part's step is left out if no bucket has its own.
            if "upper" not in number or any(getattr(bucket, number) for bucket in buckets):
                # A number that all the settings share is listed once, unless it is the period.
                is_port = number == "period" or len(set(column)) > 1
                lists[f"{number}s"] = column if is_port else column[:1]
        return cls(**shared, **lists)

    def validate(self) -> None:
        """Check the lengths of the lists, and that each setting is a bucket."""
        count = len(self.periods)
        require_range("the number of periods", count, 2, MAX_SETTINGS)
        for number, values in self._lists.items():
            if len(values) not in (1, count):
                raise InputError(f"{number}s must have 1 entry, or {count} as periods has")
        for index in range(count):
            self.bucket(index)

    @cached_property
    def settings(self) -> tuple[dict[str, int], ...]:
        """The numbers of each setting."""
        return tuple(
            {number: values[index % len(values)] for number, values in self._lists.items()}
            for index in range(len(self.periods))
        )

    @property
    def firmware_ports(self) -> dict[str, int]:
        """The name and width of each number that is a port."""
        return {
            number: max(values).bit_length()
            for number, values in self._lists.items()
            if number == "period" or len(set(values)) > 1
        }

    def bucket(self, setting: int) -> Bucket:
        """Return the fixed core that decides as this one does in the setting with that index.

        A bucket's level always rises on ones. So where ones lower this core's level, the bucket is
        its mirror image, with the two parts' sizes swapped. With a port `tick`, a bucket's `period`
        is that port's, and its `divider` is the pulses that it counts for each leak.
        """
        require_range("setting", setting, 0, len(self.periods) - 1)
        steps: dict[str, Any] = dict(self.settings[setting])
        period, threshold, top = map(steps.pop, ("period", "threshold", "top"))
        require_range("each threshold", threshold, 1, top)
        sizes = threshold, top + 1 - threshold
        keys: dict[str, Any] = {key: getattr(self, key) for key in _SHARED} | {"period": period}
        if self.tick_period is not None:
            keys |= {"period": self.tick_period, "timer": "port", "divider": period}
        falling = self.decisions[:1] == (1,)
        return Bucket(sizes=sizes[::-1] if falling else sizes, **keys | steps)

    @property
    def inputs(self) -> dict[str, int]:
        """A bucket's inputs, and the ports that firmware sets."""
        return super().inputs | self.firmware_ports

    @property
    def register_bits(self) -> int:
        """The width of the state. The decision has a bit of its own, so as to depend on no port."""
        machine_bits = max(self.tops).bit_length() + self.once + 1
        return super().register_bits + self.firmware_ports["period"] + machine_bits

    @property
    def deciding(self) -> Bucket:
        """The bucket of the first setting."""
        return self.bucket(0)

    @property
    def remarks(self) -> tuple[str, ...]:
        """The remark that the figures are for the first setting."""
        return (f"The figures are for setting 0, of its {len(self.periods)} settings.",)

    @property
    def _lists(self) -> dict[str, tuple[int, ...]]:
        lists = {number: getattr(self, f"{number}s") for number in NUMBERS}
        return {number: values for number, values in lists.items() if values is not None}
