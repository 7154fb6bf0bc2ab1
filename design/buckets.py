"""Searches leaky buckets, which suit rare errors, wide words and bursts.

The search is a nest of scans: over front ends, over pairs of steps with and without a jump, and
over the leak. Each bucket gets the fewest levels that are accurate, so what differs is its speed.

A bucket's *leak* is the mean count per clock at which its level neither rises nor falls. With a
*jump*, a change of decision sends the level to the far end. A front end's *cap* is the most that it
counts in a word, and with *once* all the ones between two ticks count as one. `BucketSizer.sized`
gives a bucket its levels, and returns its estimated trial or None.

A trial's `inaccuracy` and `lateness` are 0 or less if it meets the bounds on accuracy and on time.
Lateness is the natural logarithm of the worst ratio of a time to its bound. `goal.confirm`
evaluates an estimate exactly if it is accurate and in time, and otherwise returns it as it is. In a
*bit budget* the width is given, and the least error is sought. `front.bucket(up, down, leak)` makes
a bucket with those steps, whose period gives that leak.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import cast

import numpy as np

from fewbits.design.depth import BucketSizer
from fewbits.design.family import Candidate, MachineFamily
from fewbits.design.fronts import CountingFrontEnd
from fewbits.design.goal import Goal, Trial, by_lateness
from fewbits.spec.bounds import Chatter, Holds, Within, WrongEvery
from fewbits.spec.timed import MAX_FLAGS, Bucket, Timed

log = logging.getLogger(__name__)

_RARE = 1 / 64
"""From this chance down, a timer and a few levels do the work of a counter with one long step."""
_STEPS_UP = (1, 2, 3, 4, 6, 8, 12)
_MOST_COARSE_STEP = 4
"""A longer step up sets the threshold more finely, which is tried only for a near miss."""
_STEPS_WITH_ONCE = ((1, 1), (2, 1), (3, 1), (3, 2), (1, 2))
_ESTIMATE_ERROR = 0.02
"""An estimate of lateness is seldom off by more."""
_NEAR_MISS = 0.15
"""The lateness that finer tuning can make up."""
_GAIN_WORTH_A_HIGHER_CAP = 0.03
"""The lateness that one cap must save for the next to be tried."""
_IDEAL_STATES = 128


class Buckets(MachineFamily):
    """Leaky buckets, for two decisions where a plain counter would be large or cannot be used."""

    def fastest(self) -> Trial | None:
        """Return the likelihood bucket behind the cheapest front end."""
        fronts = self.front_ends()
        return _likelihood_bucket(BucketSizer(self.goal), fronts[0]) if fronts else None

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield buckets behind front ends with ever higher caps, while that cost gains speed.

        It stops after a cap at which some bucket meets the goal, or which saves too little lateness
        over the caps before it.
        """
        lateness = math.inf
        for cap, fronts in groupby(self.front_ends(), attrgetter("cap")):
            log.info("Searching buckets that count up to %s in a word", cap)
            earlier, is_met = lateness, False
            for front in fronts:
                for trial in _scan_steps(goal, front):
                    lateness = min(lateness, trial.lateness)
                    is_met = is_met or trial.met
                    yield trial
            if is_met or earlier - lateness < _GAIN_WORTH_A_HIGHER_CAP:
                return

    def front_ends(self) -> list[CountingFrontEnd]:
        """List the front ends to try, from the cheapest, or none if a counter does as well.

        The first is an OR, followed for bursts by an OR with `once`. Then come caps of 3, 7, 15 and
        so on, until one counts within 0.1% of what the full count does. A front end's `rates` are
        its mean counts per clock on the two sides of the threshold, the lower first.

        A bucket needs a single threshold. On single samples it is tried only for rare events, for
        bursts, for a tick, for `Holds`, or for a deadline (`Within`) beside a bound on wrong
        episodes (`WrongEvery`).
        """
        goal = self.goal
        asked = self.goal.requirement
        if not goal.has_one_threshold:
            return []
        low, high = (source.ones for source in goal.facing_probes[0])
        is_rare = min(1 - low, high) < _RARE and not goal.bit_budget
        # A jump to the far end saves time where only the spacing of wrong episodes matters.
        needs_jump = asked.find(Holds) or (asked.find(Within) and asked.find(WrongEvery))
        if goal.takes_single_samples and not (
            is_rare or goal.has_bursts or asked.tick or needs_jump
        ):
            return []
        counting = partial(CountingFrontEnd.of_rarer_symbol, goal)
        fronts = [counting(1), counting(1, once=True)] if goal.has_bursts else [counting(1)]
        uncapped = counting(asked.word).rates
        for bits in range(2, asked.word.bit_length() + 1):
            if np.allclose(fronts[-1].rates, uncapped, rtol=1e-3, atol=0):
                break
            fronts.append(counting(min((1 << bits) - 1, asked.word)))
        # A count that is nearly always at its cap tells nothing. The 0.7 is a tuned limit.
        unsaturated = [each for each in fronts[:-1] if each.rates[0] < 0.7 * each.cap]
        return [each for each in unsaturated + fronts[-1:] if each.rates[0] < each.rates[1]]


def ideal_cusum(goal: Goal, chosen: Candidate) -> Trial | None:
    """Return a two-sided CUSUM test on the full count, with steps as fine as is quick to analyze.

    Likelihood gives the leak with the least mean delay. One nearer to that of a `chosen` bucket can
    have a shorter deadline, so the best of a few is taken.

    It is sized for the accuracy that `goal` asks, and `chosen` only suggests leaks. The result is
    None for bursts, for several thresholds, or if no bucket within reach is accurate.
    """
    if goal.has_bursts or not goal.has_one_threshold:
        return None
    # A word of thousands has too many counts to tabulate, and the chosen core's cap is enough.
    cap = min(goal.requirement.word, max(MAX_FLAGS, cast(Timed, chosen.core).most_counted))
    front = CountingFrontEnd.of_rarer_symbol(goal, cap)
    sizer = BucketSizer(goal)
    if not (coarse := _likelihood_bucket(sizer, front)):
        return None
    leaks = [front.likelihood_leak]
    if chosen.family is Buckets:
        bucket = cast(Bucket, chosen.core)
        leaks += (bucket.down / bucket.up / bucket.interval * factor for factor in (0.9, 1, 1.1))
    # The coarse bucket steps up by 2. Scaling that step gives a chain of about `_IDEAL_STATES`.
    up = max(2 * _IDEAL_STATES // len(coarse.figures.chains[0].moves), 2)
    fine = (sizer.sized(front.bucket(up, down=1, leak=leak)) for leak in leaks)
    best = min([coarse, *filter(None, fine)], key=by_lateness)
    return goal.evaluate(best.core, best.figures)


def _likelihood_bucket(sizer: BucketSizer, front: CountingFrontEnd) -> Trial | None:
    """Size a bucket with coarse steps, whose level is a log-likelihood ratio."""
    return sizer.sized(front.bucket(up=2, down=1, leak=front.likelihood_leak))


def _scan_steps(goal: Goal, front: CountingFrontEnd) -> Iterator[Trial]:
    """Yield the best buckets for each pair of steps, with a jump and without.

    Whichever of those two falls far behind is dropped: `lateness` has the least so far with a jump
    (True) and without (False). A latch gets no jump, and otherwise a bound on chatter or `Holds`
    forces one.
    """
    asked = goal.requirement
    sizer = BucketSizer(goal)
    jumps = [False] if asked.latch else [True] if asked.find(Chatter | Holds) else [True, False]
    lateness = dict[bool, float]()
    for up, down in _STEPS_WITH_ONCE if front.once else [(up, 1) for up in _STEPS_UP]:
        least = min(lateness.values(), default=math.inf)
        if up > _MOST_COARSE_STEP and not 0 < least < _NEAR_MISS:
            return
        for jump in jumps:
            if lateness.get(jump, 0) <= max(least, 0) + _NEAR_MISS:
                for trial in _scan_leaks(sizer, front, partial(front.bucket, up, down, jump=jump)):
                    lateness[jump] = min(lateness.get(jump, math.inf), trial.lateness)
                    yield trial


def _scan_leaks(
    sizer: BucketSizer, front: CountingFrontEnd, bucket_for: Callable[[float], Bucket]
) -> Iterator[Trial]:
    """Scan the leak on ever finer grids, and yield the smallest bucket that meets the goal.

    If none does, yield the closest ones.

    The first grid is geometric, with eight steps across the front end's range of leaks. Up to three
    finer ones surround the least late bucket so far, unless that is clearly in time or, after the
    first of them, hopeless. The three best are then yielded in turn, and evaluated exactly unless
    their estimates are clearly in time.
    """
    leaks: dict[Trial, float] = {}
    sized = cache(sizer.sized)  # near leaks round to the same bucket

    def consider(grid: Iterable[float]) -> None:
        """Size a bucket for each leak of `grid`, and note the first leak that gave each trial."""
        for leak in grid:
            if trial := sized(bucket_for(leak)):
                leaks.setdefault(trial, leak)

    low, high = front.leak_range
    # With `once`, this is one tick for each count that the higher rate brings.
    middle = high / 4 if front.once else front.likelihood_leak
    ratio = (high / low) ** (1 / 8)
    # From the middle outwards, where ever more levels are needed.
    consider(min(max(middle * ratio**n, low), high) for n in (0, 1, 2, 3, 4, 6, -1, -2, -3, -5))
    if not leaks:
        return
    for refinement in range(3):
        best = min(leaks, key=by_lateness)
        if best.lateness < -_ESTIMATE_ERROR or (refinement and best.lateness > _NEAR_MISS):
            break
        consider(leaks[best] * ratio ** (n / 4) for n in (-3, -2, -1, 1, 2, 3))
        ratio **= 1 / 3
    if met := next((leak for trial, leak in leaks.items() if trial.met), None):
        # A timer that just fills its bits may save one.
        # These two leaks move the timer's count to the powers of two on either side of it.
        counts = bucket_for(met).timer_counts
        consider(met * counts / (1 << counts.bit_length() - n) for n in (0, 1) if counts > 4)
    ranked = sorted(leaks, key=lambda t: (t.core.state_bits if t.met else math.inf, t.lateness))
    for trial in ranked[:3]:
        yield (trial := trial if trial.lateness < -_ESTIMATE_ERROR else sizer.goal.confirm(trial))
        if trial.met:
            return
    yield min(leaks, key=lambda trial: (len(trial.misses), trial.lateness))
