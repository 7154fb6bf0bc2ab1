"""Describes an input that shows a fault in a user's module, and writes it as a VCD."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from vcd import VCDWriter

MOST_DRAWN_CLOCKS = 100_000
_PERIOD_NS = 10


class InputRun(NamedTuple):
    """So many `clocks` with each input port at its entry of `values`.

    A `comment` begins a new part of a replay.
    """

    values: Mapping[str, int]
    clocks: int
    comment: str = ""


class PortBit(NamedTuple):
    """One bit of an input port, by its place from the lowest and its `number` in the source."""

    port: str
    place: int
    number: int


class Strobe(NamedTuple):
    """A `line` that is inverted once in every `period` clocks after reset, at its `place`."""

    line: PortBit
    period: int
    place: int


@dataclass(frozen=True)
class FaultReplay:
    """After the `reset` run and the other `runs`, the signal `decision` is not `wanted`.

    `inputs` has each input port's width. If `reads_early`, the decision is read before each
    clock's edge.
    """

    top: str
    parameters: Mapping[str, object]
    inputs: Mapping[str, int]
    clock: PortBit | None
    strobes: list[Strobe]
    decision: str
    wanted: int
    reads_early: bool
    story: str
    reset: InputRun
    runs: tuple[InputRun, ...]
    counts_changes: bool
    """Whether a second change of the decision within the last part is a fault too."""


def replay_vcd(replay: FaultReplay) -> str:
    """Return a VCD of the inputs. A clock or strobe that would make it very long is left out.

    A run's values have the clock and the strobes at rest, and each is drawn by inverting its bit.
    Without a clock to draw, time skips to the next strobe or the end of the run.
    """
    text = io.StringIO()
    clocks = sum(run.clocks for run in replay.runs)
    clock = replay.clock if clocks <= MOST_DRAWN_CLOCKS else None
    drawn = [each for each in replay.strobes if clocks <= MOST_DRAWN_CLOCKS * each.period]
    lines = [replay.clock, *(each.line for each in replay.strobes if each not in drawn)]
    comment = f"{replay.story} A clock is {_PERIOD_NS} ns." + "".join(
        f" {line.port} changes too often to draw." for line in lines if line and line != clock
    )
    with VCDWriter(text, timescale="1 ns", date="", comment=comment) as writer:
        signals = {
            name: writer.register_var(replay.top, name, "wire", size=width)
            for name, width in replay.inputs.items()
        }

        def draw(time: int, run: InputRun, inverted: list[PortBit]) -> None:
            """Set each input to its value in `run` at `time`, in ns, with some bits `inverted`."""
            for name, value in run.values.items():
                flips = sum(1 << line.place for line in inverted if line.port == name)
                writer.change(signals[name], time, value ^ flips)

        now = end = 0  # in clocks, from the start of the reset
        for run in (replay.reset, *replay.runs):
            end += run.clocks
            while now < end:
                age = now - replay.reset.clocks
                # These are the clocks until each strobe's next pulse. There are none during reset.
                waits = {line: (place - age) % period for line, period, place in drawn if age >= 0}
                strobing = [line for line in waits if not waits[line]]
                draw(now * _PERIOD_NS, run, strobing)
                if clock:
                    draw(now * _PERIOD_NS + _PERIOD_NS // 2, run, [*strobing, clock])
                unchanged = 0 if clock else min([end - now, *waits.values()])
                now += max(unchanged, 1)
        writer.close(end * _PERIOD_NS)
    return text.getvalue()
