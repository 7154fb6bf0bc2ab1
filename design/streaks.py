"""Searches streaks, which change their decision after N opposite samples or ticks in a row.

They are the usual debouncers, and are sometimes enough against noise too. The least N follows
directly from the bounds on glitches and bounces. It is then raised until the machine is accurate.

`rise` is the streak that leaves decision 0, and `fall` the one that leaves decision 1. So lists of
the two are indexed by the decision that they leave.

A trial's `inaccuracy` and `lateness` are 0 or less if it meets the bounds on accuracy and on time.
Lateness is the natural logarithm of the worst ratio of a time to its bound. A streak's `interval`
is the clocks in one count, and `timer_counts` is what its own timer counts for that: clocks, or the
ticks of a port. A `mirrored` one rises on zeros.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import cast

from fewbits.design.cells import rough_cells
from fewbits.design.family import Candidate, MachineFamily
from fewbits.design.goal import NEAR_MISS, Goal, Trial
from fewbits.spec.bounds import Bounce, Glitch
from fewbits.spec.streak import MAX_STREAK, Streak

_MOST_TICKS = 128
"""A higher count beside a timer is slow to analyze, so the ticks are divided instead."""
_MOST_LENGTHENINGS = 48
_MOST_ROUNDED = 2
"""So many streaks with rounder lengths are tried beside the shortest."""


class Streaks(MachineFamily):
    """Streaks, for two decisions on a stream of bits."""

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield the shortest streak that meets the goal, and longer ones that take less logic.

        A `tick` saves most of the count, so samples are counted only if it is too coarse.

        A tick that comes more than once a word is not used. `goal.verify` tries every source in the
        ranges, and not just the probes. A debouncer's failed trial is yielded too, since no other
        family searches for one.
        """
        asked = goal.requirement
        if not goal.has_one_threshold:
            return
        for tick in [asked.tick, None] if (asked.tick or 0) >= 1 else [None]:
            trial = _lengthened(goal, _shortest(Goal(replace(asked, tick=tick))))
            if trial.met and (trial := goal.verify(trial)).met:
                yield trial
                rounded = _rounded(goal, cast(Streak, trial.core))
                yield from filter(attrgetter("met"), map(goal.evaluate, rounded))
                return
            if goal.is_debouncer:  # It shows what the nearest requirement is.
                yield trial


def _shortest(goal: Goal) -> Streak:
    """Return the shortest streak that the bounds on glitches and bounces leave.

    A glitch sets a least length for the way out of its case's decision. A bounce sets a least sum
    of both lengths, which is split evenly unless a bound on time limits one of them. Lengths are in
    ticks, which are divided if the count would be too high.

    A word counts towards a rise if it has `cap` ones: all of them for a debouncer, and otherwise
    any. A tick's period need not be whole, so pulses are counted in the shorter of its whole
    neighbours, where they span the most ticks.
    """
    asked = goal.requirement
    pulses = [each for each in asked.bounds if isinstance(each, Glitch)]
    words = max((each.needed for each in pulses), default=0) / asked.word
    interval = math.ceil(words / _MOST_TICKS) if asked.tick or words >= MAX_STREAK else 1
    core = Streak(
        mirrored=goal.band_decisions[0] == 1,
        cap=None if goal.is_debouncer and asked.word > 1 else 1,
        **goal.timed_keys(interval),
    )
    lengths = [1, 1]
    least_sum = 0
    shortest_interval = core.timer_counts * min(period or 1 for period in asked.timing.ticks(1))
    for bound in pulses:
        # A pulse can begin just before a tick, so the first one counts for nothing.
        ticks = math.ceil(math.ceil(bound.needed) // asked.word / shortest_interval) + 1
        decision = goal.cases[bound.case].decision
        if isinstance(bound, Bounce):  # To spoil a change takes a rise and a fall.
            least_sum = max(least_sum, ticks)
        else:
            lengths[decision] = max(lengths[decision], ticks)
    most_fall, most_rise = _longest_in_time(goal, core)
    rise = max(lengths[0], min(least_sum // 2, most_rise), least_sum - most_fall)
    return replace(core, rise=rise, fall=max(lengths[1], least_sum - rise))


def _longest_in_time(goal: Goal, core: Streak) -> Iterator[int]:
    """Yield the longest streak that leads a steady input to decision 0 in time, and then to 1.

    That is the bound on the time in clocks, less the pipeline's delay, over the clocks of a count.

    `time_limit` takes the steady sample, which equals the decision unless the streak is mirrored.
    """
    for decision in (0, 1):
        limit = goal.requirement.time_limit(decision ^ core.mirrored)
        clocks = (limit.needed if limit else math.inf) / core.word - goal.delay
        yield int(min(clocks / core.interval, MAX_STREAK))


def _lengthened(goal: Goal, core: Streak) -> Trial:
    """Lengthen the way out of each decision that is left too often, until that makes it late.

    Each round adds 1 and a sixteenth to the length, for each case that misses its accuracy.

    The rounds use quick estimates. The last is evaluated exactly if it is accurate and no later
    than `NEAR_MISS`, the most by which estimates have overstated lateness.
    """
    for _ in range(_MOST_LENGTHENINGS):
        trial = goal.estimate(core)
        if trial.inaccuracy <= 0 or trial.lateness > 0:
            break
        lengths = [core.rise, core.fall]
        for case, shortfall in zip(goal.cases, goal.shortfalls(trial.figures), strict=True):
            if shortfall > 0:
                lengths[case.decision] += 1 + lengths[case.decision] // 16
        core = replace(core, rise=lengths[0], fall=lengths[1])
    return goal.confirm(trial, most_lateness=NEAR_MISS)


def _rounded(goal: Goal, core: Streak) -> list[Streak]:
    """List the cheapest streaks that are longer than `core` and may still be in time.

    Hardware compares a count only in the ones of its last value, so zeros there save logic.

    The last value, length − 1, is rounded up to multiples of each power of two. That is tried for
    the two lengths as they are, and with both as the longer one.
    """
    most_fall, most_rise = _longest_in_time(goal, core)
    pairs = (
        [math.ceil((length - 1) / 2**zeros) * 2**zeros + 1 for length in lengths]
        for lengths in ((core.longest,) * 2, (core.rise, core.fall))
        for zeros in range(core.longest.bit_length())
    )
    in_time = dict.fromkeys(
        replace(core, rise=rise, fall=fall)
        for rise, fall in pairs
        if rise <= most_rise and fall <= most_fall
    )
    cheaper = (each for each in in_time if rough_cells(each) < rough_cells(core))
    return sorted(cheaper, key=rough_cells)[:_MOST_ROUNDED]
