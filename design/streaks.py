"""The family of streaks: debouncers, and "N in a row" where that is enough against noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fewbits.design.cells import rough_cells
from fewbits.design.family import Family, timed_keys
from fewbits.design.goal import Goal, Trial
from fewbits.spec.bounds import Bounce, Glitch
from fewbits.spec.cases import bands
from fewbits.spec.streak import MAX_STREAK, Streak

_MOST_TICKS = 128
"""A higher count beside a timer is slow to analyze, so the ticks are divided instead."""
_MOST_ROUNDS = 48
_ROUNDED = 2
"""How many streaks with rounder lengths are tried beside the shortest."""


class Streaks(Family):
    """Finds the shortest streak that is accurate enough, and rounds it up to save logic."""

    def search(self, goal: Goal, tried: Sequence[Trial]) -> Iterator[Trial]:
        """A `tick` saves most of the count, so samples are counted only if it is too coarse."""
        asked = goal.requirement
        if goal.cases[0].alphabet > 2 or len(bands(goal.cases)) > 2:
            return
        for tick in [asked.tick, None] if (asked.tick or 0) >= 1 else [None]:
            core = _least(replace(goal, requirement=replace(asked, tick=tick)))
            trial = _lengthened(goal, core)
            if trial.met and (trial := goal.verify(trial)).met:
                yield trial
                yield from (each for each in map(goal.judge, _rounder(goal, trial)) if each.met)
                return
            if goal.is_debouncer:  # It shows what the nearest requirement is.
                yield trial


def _least(goal: Goal) -> Streak:
    """Return the shortest streak that the bounds on glitches and bounces leave."""
    asked = goal.requirement
    pulses = [each for each in asked.bounds if isinstance(each, Glitch)]
    words = max((each.needed for each in pulses), default=0) / asked.word
    unit = math.ceil(words / _MOST_TICKS) if asked.tick or words >= MAX_STREAK else 1
    core = Streak(
        mirrored=goal.cases[bands(goal.cases)[0][0]].decision == 1,
        cap=None if goal.is_debouncer and asked.word > 1 else 1,
        **timed_keys(goal, unit),
    )
    lengths, both = [1, 1], 0
    quickest = core.timer_counts * min(period or 1 for period in asked.timing.ticks(1))
    for bound in pulses:
        # A pulse can begin just before a tick, so the first one counts for nothing.
        ticks = math.ceil(math.ceil(bound.needed) // asked.word / quickest) + 1
        decision = goal.cases[bound.case].decision
        if isinstance(bound, Bounce):  # To spoil a change takes a rise and a fall.
            both = max(both, ticks)
        else:
            lengths[decision] = max(lengths[decision], ticks)
    rise = max(lengths[0], min(both // 2, _most(goal, core, 1)), both - _most(goal, core, 0))
    return replace(core, rise=rise, fall=max(lengths[1], both - rise))


def _most(goal: Goal, core: Streak, decision: int) -> int:
    """Return the longest streak that leads a steady input to `decision` in time."""
    limit = goal.requirement.time_limit(decision ^ core.mirrored)
    clocks = (limit.needed if limit else math.inf) / core.word - goal.delay
    return int(min(clocks / core.interval, MAX_STREAK))


def _lengthened(goal: Goal, core: Streak) -> Trial:
    """Lengthen the way out of each decision that is left too often, until it is too late."""
    for _ in range(_MOST_ROUNDS):
        trial = goal.estimate(core)
        lengths = [core.rise, core.fall]
        for case, excess in zip(goal.cases, goal.excess(trial.figures), strict=True):
            lengths[case.decision] += (excess > 0) * (1 + lengths[case.decision] // 16)
        if trial.inaccuracy <= 0 or trial.lateness > 0:
            break
        core = replace(core, rise=lengths[0], fall=lengths[1])
    return goal.confirm(trial, near_misses=True)


def _rounder(goal: Goal, shortest: Trial) -> list[Streak]:
    """List the cheapest that may be in time. A count is compared only in its last value's ones."""
    core = shortest.core
    assert isinstance(core, Streak)
    pairs = (
        [1 - ((1 - length) >> zeros << zeros) for length in lengths]
        for lengths in ((core.longest,) * 2, (core.rise, core.fall))
        for zeros in range(core.longest.bit_length())
    )
    timely = dict.fromkeys(
        replace(core, rise=rise, fall=fall)
        for rise, fall in pairs
        if rise <= _most(goal, core, 1) and fall <= _most(goal, core, 0)
    )
    cheaper = (each for each in timely if rough_cells(each) < rough_cells(core))
    return sorted(cheaper, key=rough_cells)[:_ROUNDED]
