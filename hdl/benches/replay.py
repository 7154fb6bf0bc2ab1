"""A given input for someone's own module, and that as a VCD."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from vcd import VCDWriter

MOST_DRAWN_CLOCKS = 100_000
_HALF_PERIOD_NS = 5


class Run(NamedTuple):
    """So many `clocks` with each input port at its entry of `values`.

    If it `counts_changes`, the output may change only once from its start to the end of all runs.
    """

    values: Mapping[str, int]
    clocks: int
    comment: str = ""
    counts_changes: bool = False


class Line(NamedTuple):
    """One bit of an input port, by its place from the lowest and its `number` in the source."""

    port: str
    place: int
    number: int


class Strobe(NamedTuple):
    """A `line` that is inverted once in every `period` clocks after reset, at its `place`."""

    line: Line
    period: int
    place: int


@dataclass(frozen=True)
class Replay:
    """After the `reset` run and the other `runs`, the signal `decision` is not `wanted`.

    `inputs` has each input port's width. If `reads_early`, the decision is read before each
    clock's edge.
    """

    top: str
    parameters: Mapping[str, object]
    inputs: Mapping[str, int]
    clock: Line | None
    strobes: tuple[Strobe, ...]
    decision: str
    wanted: int
    reads_early: bool
    story: str
    reset: Run
    runs: tuple[Run, ...]

    @property
    def clocks(self) -> int:
        return sum(run.clocks for run in self.runs)

    def changes(self) -> Iterator[Run]:
        """The reset and the other runs, each with only the values that are new."""
        before: Mapping[str, int] = {}
        for run in (run for run in (self.reset, *self.runs) if run.clocks):
            new = {port: value for port, value in run.values.items() if before.get(port) != value}
            yield run._replace(values=new)
            before = run.values


def replay_vcd(replay: Replay) -> str:
    """The inputs alone. A clock or strobe that would make the file very long is left out."""
    text = io.StringIO()
    clock = replay.clock if replay.clocks <= MOST_DRAWN_CLOCKS else None
    drawn = [each for each in replay.strobes if replay.clocks <= MOST_DRAWN_CLOCKS * each.period]
    lines = [replay.clock, *(each.line for each in replay.strobes if each not in drawn)]
    left_out = [line.port for line in lines if line and line != clock]
    comment = f"{replay.story} A clock is {2 * _HALF_PERIOD_NS} ns." + "".join(
        f" {port} changes too often to draw." for port in left_out
    )
    with VCDWriter(text, timescale="1 ns", date="", comment=comment) as writer:
        signals = {
            name: writer.register_var(replay.top, name, "wire", size=width)
            for name, width in replay.inputs.items()
        }
        for half_periods, values in _changes(replay, clock, drawn):
            for name, value in values.items():
                writer.change(signals[name], half_periods * _HALF_PERIOD_NS, value)
        writer.close(2 * _HALF_PERIOD_NS * (replay.reset.clocks + replay.clocks))
    return text.getvalue()


def _changes(
    replay: Replay, clock: Line | None, strobes: list[Strobe]
) -> Iterator[tuple[int, Mapping[str, int]]]:
    now = -replay.reset.clocks
    for run in (replay.reset, *replay.runs):
        end = now + run.clocks
        while now < end:
            waits = {each.line: (each.place - now) % each.period for each in strobes if now >= 0}
            values = reduce(
                _flipped, (line for line, wait in waits.items() if not wait), run.values
            )
            time = 2 * (now + replay.reset.clocks)
            yield time, values
            if clock:
                yield time + 1, _flipped(values, clock)
            now = min(now + (1 if clock else max(min(waits.values(), default=end - now), 1)), end)


def _flipped(values: Mapping[str, int], line: Line | None) -> Mapping[str, int]:
    return {**values, line.port: values[line.port] ^ 1 << line.place} if line else values
