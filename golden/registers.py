"""Each kind of decider as a few registers and the way that one sample moves them."""

from dataclasses import dataclass, replace
from functools import singledispatch
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from fewbits.loops import compiled
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.line import PLACES, Line
from fewbits.spec.randomized import Randomized
from fewbits.spec.star import Star
from fewbits.spec.streak import Streak
from fewbits.spec.table import Table
from fewbits.spec.timed import Bucket, Timed, TimedWindow
from fewbits.spec.window import Window

State = NDArray[np.int32]
Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Registers:
    """Each register is below its entry in `sizes`, and the first indexes `decisions`.

    `rule.step(state, sample, event)` moves them. The event is a random draw, which matters only by
    which of `draw_cuts` it has reached, or else it is 1 on the last clock of each `period`.

    Where a clock brings a word, the sample is the entry of `letters` for its number of ones,
    `delay` clocks later.

    With `lengths` there are two registers, and the second counts clocks. It matters only once it
    has come to the end of the length that the first one indexes.
    """

    rule: Any
    sizes: tuple[int, ...]
    start: tuple[int, ...]
    decisions: NDArray[np.uint8]
    period: int | None = None
    draw_cuts: tuple[int, ...] = ()
    letters: NDArray[np.uint16] | None = None
    delay: int = 0
    lengths: Numbers | None = None

    def walk(
        self,
        states: NDArray[np.int32],
        samples: NDArray[Any],
        events: NDArray[np.uint32] | None,
        channels: NDArray[np.uint32] | None,
    ) -> NDArray[np.uint8]:
        """Step the row of `states` that each sample's channel names, and give the decisions."""
        decisions = np.empty(len(samples), np.uint8)
        _walk(self.rule, self.decisions, states, samples, events, channels, decisions)
        return decisions


@singledispatch
def registers(core: Decider) -> Registers:
    """Those of `core`, written from its definition. Some of their values may be out of reach."""
    raise NotImplementedError(f"{core.kind} has no model")


class CounterRule(NamedTuple):
    top: int
    mirrored: int

    def step(self, state: State, sample: int, event: int) -> None:
        state[0] = max(0, min(state[0] + 2 * (sample != self.mirrored) - 1, self.top))


@registers.register
def _counter(core: Counter) -> Registers:
    rule = CounterRule(core.states - 1, int(core.mirrored))
    return Registers(rule, (core.states,), (core.states // 2,), _halves(core.states))


class BlockRule(NamedTuple):
    """The registers are the level, the position, and 1 more than the move still possible."""

    top: int
    up: int
    down: int
    mirrored: int

    def step(self, state: State, sample: int, event: int) -> None:
        side, position = 2 * (sample != self.mirrored) - 1, state[1]
        move = state[2] - 1 if position else side
        if move != side and position < (self.up if move > 0 else self.down):
            move = 0
        if position == max(self.up, self.down) - 1:
            state[0], state[1], state[2] = max(0, min(state[0] + move, self.top)), 0, 1
        else:
            state[1], state[2] = position + 1, move + 1


@registers.register
def _block(core: Block) -> Registers:
    levels = core.superstates
    rule = BlockRule(levels - 1, core.up, core.down, int(core.mirrored))
    return Registers(rule, (levels, core.length, 3), (levels // 2, 0, 1), _halves(levels))


def _halves(levels: int) -> NDArray[np.uint8]:
    return np.repeat(np.array([1, 0], np.uint8), [levels // 2, levels - levels // 2])


class StarRule(NamedTuple):
    """The registers are the leg, the depth, and the block's ones so far."""

    pulls: NDArray[np.int8]
    deepest: int
    count_limit: int

    def step(self, state: State, sample: int, event: int) -> None:
        state[2] = min(state[2] + sample, self.count_limit)
        if event:
            depth = state[1] + self.pulls[state[0], state[2]]
            state[0] = (state[0] + (depth < 0)) % len(self.pulls)
            state[1], state[2] = max(0, min(depth, self.deepest)), 0


@registers.register
def _star(core: Star) -> Registers:
    counts = core.count_limit + 1 if core.length > 1 else 1
    return Registers(
        StarRule(core.pulls, core.depth - 1, core.count_limit),
        sizes=(core.hypotheses, core.depth, counts),
        start=(0, 0, 0),
        decisions=np.arange(core.hypotheses, dtype=np.uint8),
        period=core.length,
    )


class WindowRule(NamedTuple):
    """The registers are the decision and the count."""

    cuts: Numbers
    verdicts: Numbers
    mirrored: int

    def step(self, state: State, sample: int, event: int) -> None:
        state[1] = min(state[1] + (sample != self.mirrored), self.cuts[-1])
        if event:
            state[0], state[1] = self.verdicts[_band(self.cuts, state[1])], 0


@registers.register
def _window(core: Window) -> Registers:
    return Registers(
        WindowRule(np.array(core.cuts), np.array(core.verdicts), int(core.mirrored)),
        sizes=(core.hypotheses, core.cuts[-1] + 1),
        start=(0, 0),
        decisions=np.arange(core.hypotheses, dtype=np.uint8),
        period=core.length,
    )


class TableRule(NamedTuple):
    moves: Numbers

    def step(self, state: State, sample: int, event: int) -> None:
        state[0] = self.moves[state[0], sample]


@registers.register
def _table(core: Table) -> Registers:
    decisions = np.array(core.decisions, np.uint8)
    return Registers(TableRule(np.array(core.moves)), (core.states,), (core.start,), decisions)


class LineRule(NamedTuple):
    """`sections` names each level's. For each section, `means` has the size of the steps down, for
    no vote and up, in units of 2^−PLACES, and `limits` the levels that a step must stay within and
    those where it lands if it does not.

    A step is taken if the draw is below `odds[vote, whether it leaves an end]`.
    """

    votes: Numbers
    sections: NDArray[np.uint8]
    means: Numbers
    limits: Numbers
    odds: Numbers
    hold: bool

    def step(self, state: State, sample: int, event: int) -> None:
        level, vote = np.int64(state[0]), self.votes[sample]
        section, end = self.sections[level], 0 if vote > 0 else len(self.sections) - 1
        mean = self.means[section, vote + 1] * (event < self.odds[vote + 1, int(level == end)])
        # ⌊(i + 1)·s⌋ − ⌊i·s⌋ depends on i·s only through its fraction.
        fraction = (1 << PLACES) - 1
        target = level + vote * ((level * (mean & fraction) & fraction) + mean >> PLACES)
        if self.hold and not 0 <= target < len(self.sections):
            return
        lowest, highest, fallen, risen = self.limits[section]
        state[0] = fallen if target < lowest else risen if target > highest else target


@registers.register
def _line(core: Line) -> Registers:
    return _along(core, odds=[(1, 1)] * 3, draw_cuts=())


@registers.register
def _randomized(core: Randomized) -> Registers:
    odds = core.odds
    by_vote = [(odds.down, odds.down_from_top), (0, 0), (odds.up, odds.up_from_bottom)]
    return _along(core, by_vote, tuple(sorted(set(odds) - {1 << core.random_bits})))


def _along(core: Line, odds: list[tuple[int, int]], draw_cuts: tuple[int, ...]) -> Registers:
    sections = core.sections
    sizes = [each.last - each.first + 1 for each in sections]
    means = [[int(step * 2**PLACES) for step in (each.down, 0, each.up)] for each in sections]
    rule = LineRule(
        votes=np.array(core.votes),
        sections=np.arange(len(sections), dtype=np.uint8).repeat(sizes),
        means=np.array(means),
        limits=np.array(_limits(core)),
        odds=np.array(odds),
        hold=core.hold,
    )
    decisions = np.array([each.decision for each in sections], np.uint8).repeat(sizes)
    return Registers(rule, (core.levels,), (core.first_level,), decisions, draw_cuts=draw_cuts)


def _limits(core: Line) -> list[tuple[int, int, int, int]]:
    """A step stays on the line or, with hysteresis, in the run of sections that decide alike."""
    if not core.hysteresis:
        return [(0, core.levels - 1, 0, core.levels - 1)] * len(core.sections)
    runs = [list(run) for _, run in groupby(core.sections, lambda section: section.decision)]
    limits = []
    for below, run, above in zip([runs[0], *runs[:-1]], runs, [*runs[1:], runs[-1]], strict=True):
        first, last = run[0].first, run[-1].last
        fallen = max(first - 1 - core.hysteresis, below[0].first)
        risen = min(last + 1 + core.hysteresis, above[-1].last)
        limits += [(first, last, fallen, risen)] * len(run)
    return limits


class BucketRule(NamedTuple):
    """The registers are the level, and whether this period has had a one."""

    threshold: int
    top: int
    up: int
    down: int
    jump: bool
    once: bool

    def step(self, state: State, sample: int, event: int) -> None:
        if self.once:
            had_one = max(state[1], sample)
            change = event * (self.up if had_one else -self.down)
            state[1] = 0 if event else had_one
        else:
            change = sample * self.up - event * self.down
        target = max(0, min(state[0] + change, self.top))
        if self.jump and (target >= self.threshold) != (state[0] >= self.threshold):
            target = self.top if change > 0 else 0
        state[0] = target


@registers.register
def _bucket(core: Bucket) -> Registers:
    rule = BucketRule(core.sizes[0], core.levels - 1, core.up, core.down, core.jump, core.once)
    decisions = np.array(core.decisions, np.uint8).repeat(core.sizes)
    machine = Registers(rule, (core.levels, 1 + core.once), (core.first_level, 0), decisions)
    return _behind_front_end(core, machine)


class TimedWindowRule(NamedTuple):
    """The registers are the band and the count."""

    thresholds: Numbers

    def step(self, state: State, sample: int, event: int) -> None:
        count = min(state[1] + sample, self.thresholds[-1])
        band = _band(self.thresholds, count)
        state[0], state[1] = (band, 0) if event else (max(band, state[0]), count)


@registers.register
def _timed_window(core: TimedWindow) -> Registers:
    machine = Registers(
        TimedWindowRule(np.array(core.thresholds)),
        sizes=(len(core.decisions), core.thresholds[-1] + 1),
        start=(core.first_band, 0),
        decisions=np.array(core.decisions, np.uint8),
    )
    return _behind_front_end(core, machine)


class StreakRule(NamedTuple):
    """The registers are the decision and the count. `lengths` are indexed by the decision."""

    lengths: Numbers
    cap: int

    def step(self, state: State, sample: int, event: int) -> None:
        state[1] = state[1] + event if sample == (0 if state[0] else self.cap) else 0
        if state[1] >= self.lengths[state[0]]:
            state[0], state[1] = 1 - state[0], 0


@registers.register
def _streak(core: Streak) -> Registers:
    lengths = np.array([core.rise, core.fall])
    machine = Registers(
        StreakRule(lengths, core.most_counted),
        sizes=(2, core.longest),
        start=(0, 0),
        decisions=np.arange(2, dtype=np.uint8),
        lengths=lengths if core.counts_every_clock else None,
    )
    return _behind_front_end(core, machine)


def _behind_front_end(core: Timed, machine: Registers) -> Registers:
    ones = np.arange(core.word + 1, dtype=np.uint16)
    letters = np.minimum(ones[::-1] if core.mirrored else ones, core.most_counted)
    return replace(machine, period=core.interval, letters=letters, delay=core.stages)


@compiled()
def _band(thresholds: Numbers, count: int) -> int:
    band = 0
    for threshold in thresholds:
        band += count >= threshold
    return band


def _step(self: Any, state: State, sample: int, event: int) -> None:
    """Stands for `self.step`, since numba cannot call a tuple's methods."""


@overload(_step, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _step_of_its_class(self, state: State, sample: int, event: int):  # type: ignore[no-untyped-def]
    return self.instance_class.step


# Without numba's reference counts, a row of `states` costs nothing to take.
@compiled(_nrt=False)
def _walk(
    rule: Any,
    verdicts: NDArray[np.uint8],
    states: NDArray[np.int32],
    samples: NDArray[Any],
    events: NDArray[np.uint32] | None,
    channels: NDArray[np.uint32] | None,
    decisions: NDArray[np.uint8],
) -> None:
    for index in range(len(samples)):
        state = states[0 if channels is None else channels[index]]
        _step(rule, state, int(samples[index]), 0 if events is None else int(events[index]))
        decisions[index] = verdicts[state[0]]
