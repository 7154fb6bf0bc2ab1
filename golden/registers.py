"""Each kind of decider as a few registers and the way that one sample moves them."""

from dataclasses import dataclass
from functools import singledispatch
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike, NDArray

from fewbits.loops import compiled
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.line import PLACES, Line, Steps
from fewbits.spec.star import Star
from fewbits.spec.streak import Streak
from fewbits.spec.table import Table
from fewbits.spec.timed import Bucket, Timed, TimedWindow
from fewbits.spec.window import Window

State = NDArray[np.int32]
Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Registers:
    """A decider as registers, each below its entry in `sizes`. The first indexes `decisions`.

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
    names: tuple[str, ...] = ()
    """What the datasheet calls the first registers. The hardware may code others as it likes."""

    def run(
        self,
        states: NDArray[np.int32],
        samples: NDArray[Any],
        events: NDArray[np.uint32] | None,
        channels: NDArray[np.uint32] | None,
    ) -> NDArray[np.uint8]:
        """Step the row of `states` that each sample's channel names, and return the decisions.

        The rows change in place, and there is a decision after each sample. Without `channels`
        every sample steps the first row, and without `events` every event is 0.
        """
        decisions = np.empty(len(samples), np.uint8)
        _run(self.rule, self.decisions, states, samples, events, channels, decisions)
        return decisions


@singledispatch
def registers(core: Decider) -> Registers:
    """Return the model of `core`, written from its definition. Some states may be out of reach."""
    raise NotImplementedError(f"{core.kind} has no model")


@registers.register
def _counter(core: Counter) -> Registers:
    """Return the level of Hellman's counter, which is a line with steps of one."""
    return registers(Steps(states=core.states, votes=(1, -1) if core.mirrored else (-1, 1)))


class BlockStep(NamedTuple):
    """The registers are the level, the position, and 1 more than the move still possible."""

    top: int
    up: int
    down: int
    mirrored: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Take one sample, and move the level if it ends a block.

        A block moves the level up if its first `up` samples are all ones, and down if its first
        `down` are all zeros, or the reverse if `mirrored`. So the first sample chooses the `move`,
        +1 or −1, and one from the other `side` within that prefix cancels it.
        """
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
    """Return the registers of Hellman's block counter, whose levels are his superstates.

    It decides 0 in the upper half of those, and starts there.
    """
    rule = BlockStep(core.superstates - 1, core.up, core.down, int(core.mirrored))
    levels, middle = core.superstates, core.superstates // 2
    decisions = lookup_table([1, 0], [middle, levels - middle])
    # Beside the level come the position, from 0, and the move plus 1, which starts as no move.
    return Registers(rule, (levels, core.length, 3), (middle, 0, 1), decisions, names=("level",))


class StarStep(NamedTuple):
    """The registers are the leg, the depth, and the block's ones so far."""

    pulls: NDArray[np.int8]
    deepest: int
    count_limit: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Count one sample, and move along the leg if it ends a block.

        The star has a leg for each hypothesis, and the depth is the steps out along it. `pulls[leg,
        ones]` is +1 for a step out, −1 for one in, or 0. A step in from depth 0 goes to the next
        leg.
        """
        state[2] = min(state[2] + sample, self.count_limit)
        if event:
            depth = state[1] + self.pulls[state[0], state[2]]
            state[0] = (state[0] + (depth < 0)) % len(self.pulls)
            state[1], state[2] = max(0, min(depth, self.deepest)), 0


@registers.register
def _star(core: Star) -> Registers:
    """Return the leg, which is the decision, the steps out along it, and the block's ones.

    A block of one sample keeps no count between clocks.

    `core.count_limit` is the number of ones beyond which more make no difference. The position in
    the block is no register here: `period` makes an event of each block's last sample.
    """
    counts = core.count_limit + 1 if core.length > 1 else 1
    return Registers(
        StarStep(core.pulls, core.depth - 1, core.count_limit),
        sizes=(core.hypotheses, core.depth, counts),
        start=(0, 0, 0),
        decisions=lookup_table(range(core.hypotheses)),
        period=core.length,
        names=("leg", "depth", "count"),
    )


class WindowStep(NamedTuple):
    """The registers are the decision and the count."""

    cuts: Numbers
    verdicts: Numbers
    mirrored: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Count one sample, and decide if it ends the window.

        The count stops at the last of the rising `cuts`. The number of cuts that it has reached
        indexes `verdicts`.
        """
        state[1] = min(state[1] + (sample != self.mirrored), self.cuts[-1])
        if event:
            state[0], state[1] = self.verdicts[np.searchsorted(self.cuts, state[1], "right")], 0


@registers.register
def _window(core: Window) -> Registers:
    """Return the verdict on the last window, which is the decision, and the present one's count.

    The count stops at `core.count_limit`, the last threshold. The position in the window is no
    register here: `period` makes an event of each window's last sample.
    """
    return Registers(
        WindowStep(np.array(core.cuts), np.array(core.verdicts), int(core.mirrored)),
        sizes=(core.hypotheses, core.count_limit + 1),
        start=(0, 0),
        decisions=lookup_table(range(core.hypotheses)),
        period=core.length,
        names=("verdict", "count"),
    )


class TableStep(NamedTuple):
    """A table of moves, whose one register is the row."""

    moves: Numbers

    def step(self, state: State, sample: int, event: int) -> None:
        """Go to the row that the sample names."""
        state[0] = self.moves[state[0], sample]


@registers.register
def _table(core: Table) -> Registers:
    """Return the one register of a table, its row. `core.decisions` has each row's decision."""
    rule = TableStep(np.array(core.moves))
    return Registers(
        rule, (core.states,), (core.start,), lookup_table(core.decisions), names=("row",)
    )


class LineStep(NamedTuple):
    """A counter in sections, whose one register is the level.

    `sections` names each level's. For each section, `means` has the size of the steps down, for no
    vote and up, in units of 2^−PLACES, and `limits` the levels that a step must stay within and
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
        """Move the level by the step of its section, as the sample's vote says.

        A vote is −1, 0 or +1, so `vote + 1` indexes the tables, and `event` is the random draw. A
        fractional mean step s is dithered by the level i: the step is ⌊(i + 1)·s⌋ − ⌊i·s⌋, in fixed
        point with `PLACES` bits of fraction. With `hold`, a step past either end is not taken.
        """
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
    """Return the one register of a counter in sections, with the tables that `LineStep` describes.

    The rows of its odds are for a vote down, none and up. Each has the odds of an ordinary step,
    and then of one that leaves an end. A draw matters only by which of those odds it is below.

    Odds that allow every draw tell none apart, so they are no cut. Without an LFSR the only draw is
    0, and all of `core.odds` are 1.
    """
    sections, odds = core.sections, core.odds
    sizes = [each.last - each.first + 1 for each in sections]
    means = [[int(step * 2**PLACES) for step in (each.down, 0, each.up)] for each in sections]
    rule = LineStep(
        np.array(core.votes),
        lookup_table(range(len(sections)), sizes),
        np.array(means),
        np.array(_limits(core)),
        np.array([(odds.down, odds.down_from_top), (0, 0), (odds.up, odds.up_from_bottom)]),
        core.hold,
    )
    draws = 1 << core.lfsr.width if core.lfsr else 1
    return Registers(
        rule,
        sizes=(core.levels,),
        start=(core.first_level,),
        decisions=lookup_table([each.decision for each in sections], sizes),
        draw_cuts=tuple(sorted({*odds} - {draws})),
        names=("level",),
    )


def _limits(core: Line) -> list[tuple[int, int, int, int]]:
    """Return `LineStep.limits`. With hysteresis, a step stays in the sections that decide alike.

    Each entry is (lowest, highest, fallen, risen). A step out of such a run of sections lands
    `hysteresis` levels beyond the nearest level of the next run, but not past that run. At an end
    of the line it stops.
    """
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


class BucketStep(NamedTuple):
    """The registers are the level, and whether this period has had a one."""

    threshold: int
    top: int
    up: int
    down: int
    upper_up: int
    upper_down: int
    jump: bool
    once: bool

    def step(self, state: State, sample: int, event: int) -> None:
        """Move the level by one count and any tick.

        Each counted one adds `up`, and a tick (the `event`) takes off `down`, or from the threshold
        up `upper_up` and `upper_down`. With `once`, only a tick moves the level: up if its period
        had a one. With `jump`, crossing the threshold goes on to that end.
        """
        was_upper = state[0] >= self.threshold
        up, down = (self.upper_up, self.upper_down) if was_upper else (self.up, self.down)
        if self.once:
            had_one = max(state[1], sample)
            change = event * (up if had_one else -down)
            state[1] = 0 if event else had_one
        else:
            change = sample * up - event * down
        target = max(0, min(state[0] + change, self.top))
        if self.jump and (target >= self.threshold) != was_upper:
            target = self.top if change > 0 else 0
        state[0] = target


@registers.register
def _bucket(core: Bucket) -> Registers:
    """Return the level, and a flag that has two values only with `once`.

    `core.sizes` has the levels below the threshold, and then those from it up.
    """
    return behind_front_end(
        core,
        BucketStep(core.sizes[0], core.levels - 1, jump=core.jump, once=core.once, **core.steps),
        sizes=(core.levels, 1 + core.once),
        start=(core.first_level, 0),
        decisions=lookup_table(core.decisions, core.sizes),
        names=("level", "seen"),
    )


class TimedWindowStep(NamedTuple):
    """The registers are the band and the count."""

    thresholds: Numbers
    release: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Add one count, and take its band if that is higher or the period ends.

        The band is the number of `thresholds` that the count has reached. It stops at the last.
        A count of `release` is enough to keep the present band.
        """
        count = min(state[1] + sample, self.thresholds[-1])
        band = max(
            np.searchsorted(self.thresholds, count, "right"), state[0] * (count >= self.release)
        )
        state[0], state[1] = (band, 0) if event else (max(band, state[0]), count)


@registers.register
def _timed_window(core: TimedWindow) -> Registers:
    """Return the band, which indexes the decisions, and the count, up to the last threshold.

    `core.first_band`, the band after reset, is the lowest that decides 0.
    """
    return behind_front_end(
        core,
        TimedWindowStep(np.array(core.thresholds), core.release or core.thresholds[-1]),
        sizes=(len(core.decisions), core.thresholds[-1] + 1),
        start=(core.first_band, 0),
        decisions=lookup_table(core.decisions),
        names=("band", "count"),
    )


class StreakStep(NamedTuple):
    """The registers are the decision and the count. `lengths` are indexed by the decision."""

    lengths: Numbers
    cap: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Lengthen or restart the streak, and change the decision once it is full.

        A sample is against decision 0 if it counts the full `cap`, and against decision 1 if it
        counts nothing. Such a sample adds its tick (the `event`) to the streak, and any other
        restarts it.
        """
        state[1] = state[1] + event if sample == (0 if state[0] else self.cap) else 0
        if state[1] >= self.lengths[state[0]]:
            state[0], state[1] = 1 - state[0], 0


@registers.register
def _streak(core: Streak) -> Registers:
    """Return the decision and the streak against it.

    The streak must reach `rise` to leave decision 0, and `fall` to leave decision 1.

    `Registers.lengths` promises that the streak counts clocks, so it is given only if there is no
    timer and no port `tick`.
    """
    lengths = np.array([core.rise, core.fall])
    return behind_front_end(
        core,
        StreakStep(lengths, core.most_counted),
        sizes=(2, core.longest),
        start=(0, 0),
        decisions=lookup_table([0, 1]),
        lengths=lengths if core.counts_every_clock else None,
        names=("verdict", "count"),
    )


def behind_front_end(core: Timed, rule: Any, **machine: Any) -> Registers:
    """Return the `Registers` of a `machine` that sees the counted words and the ticks of `core`.

    A word's letter is its number of ones, or of zeros if mirrored, up to the core's cap.
    `core.interval` is the valid clocks between the ticks that the machine acts on, and
    `core.stages` the clocks by which the front end delays a count.
    """
    ones = np.arange(core.word + 1)
    letters = np.minimum(ones[::-1] if core.mirrored else ones, core.most_counted).astype(np.uint16)
    return Registers(rule, period=core.interval, letters=letters, delay=core.stages, **machine)


def lookup_table(values: ArrayLike, times: ArrayLike = 1) -> NDArray[np.uint8]:
    """Return a table of bytes in which each of `values` fills so many `times` entries in a row.

    For instance, the values [1, 0] with the times [2, 3] give [1, 1, 0, 0, 0].
    """
    return np.array(values, np.uint8).repeat(times)  # type: ignore[arg-type]


def _step(self: Any, state: State, sample: int, event: int) -> None:
    """Stands for `self.step`, since numba cannot call a tuple's methods."""


@overload(_step, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _step_of_its_class(self, state: State, sample: int, event: int):  # type: ignore[no-untyped-def]
    """Give numba the `step` of the tuple's class, to compile in place of `_step`."""
    return self.instance_class.step


# Without numba's reference counts, a row of `states` costs nothing to take.
@compiled(_nrt=False)
def _run(
    rule: Any,
    verdicts: NDArray[np.uint8],
    states: NDArray[np.int32],
    samples: NDArray[Any],
    events: NDArray[np.uint32] | None,
    channels: NDArray[np.uint32] | None,
    decisions: NDArray[np.uint8],
) -> None:
    """Step each sample's row of `states` in place, and fill `decisions`.

    `verdicts` has the decision for each value of a row's first register.
    """
    for index in range(len(samples)):
        state = states[0 if channels is None else channels[index]]
        _step(rule, state, int(samples[index]), 0 if events is None else int(events[index]))
        decisions[index] = verdicts[state[0]]
