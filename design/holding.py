"""Searches counters that skip a step which would overflow, for the one with the fewest cells.

Such a counter needs no clamp, only its adder. H0 is at the bottom, so that it resets to 0 and its
top bit can be the decision. The search lists widths, thresholds and shorter steps that are cheap in
logic, and for each looks for a longer step that meets the goal.

A `Shape` is the ordinary counter that the search starts from, with a shorter step of 1. Its `sizes`
are the logarithms of its two sections' levels, `ratios[0]` is the logarithm of its step up over its
step down, and `spans[0]` is how far that can usefully move.

A trial's `score` is its inaccuracy plus a penalty if it is late, so it is 0 or less at the goal.
Its `rank` puts trials that meet the goal first, and then low scores. An `Axis` has each symbol's
vote, and the decisions from the bottom up.
"""

import logging
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from fewbits.design.axis import Axis, axes
from fewbits.design.cells import FIXED_CELLS, rough_cells
from fewbits.design.counters import cannot_beat_timers, first_shape, shallowest
from fewbits.design.family import Candidate, MachineFamily
from fewbits.design.goal import Goal, Trial
from fewbits.design.shapes import Shape
from fewbits.exact.paths import NEVER, distances_to
from fewbits.exact.tables import machine
from fewbits.spec.bounds import Chatter, Holds
from fewbits.spec.core import Decider
from fewbits.spec.line import Steps

log = logging.getLogger(__name__)

_QUICK_BITS = 11
"""Up to this width, counters that only tie with the cheapest estimate are searched for too."""
_MOST_BITS = 17
_MOST_EXTRA_BITS = 4
_SHORT_STEPS = (1, 1.25, 1.5, 1.75, *range(2, 33))
_STATES_TRIED = 1_500_000
"""The effort for one width: the states of all trials together."""
_LONG_STEP = 128
"""From here a step costs the same whatever its digits, if one of the two steps is even."""
_PARTS = 16
"""A threshold at a sixteenth of the register is one LUT, and at a half it is none."""


class HoldingCounters(MachineFamily):
    """Counters with `hold`, for a single channel with two decisions, if logic is minimized."""

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield counters that meet the goal, from the narrowest.

        On each axis it starts from the `shallowest` accurate counter with log-likelihood steps.

        Nothing is searched in a bit budget, where the width is given and the error is minimized, or
        if the machines with timers in `tried` show that a long counter cannot win. `first_shape` is
        a quick guess at the levels needed.
        """
        is_wanted = goal.requirement.minimize != "bits" and self.channels == 1
        is_possible = goal.takes_single_samples and len(goal.bands) == 2 and not goal.bit_budget
        if is_wanted and is_possible and not cannot_beat_timers(goal, tried):
            for axis in axes(goal):
                fits = first_shape(goal, axis).levels < 1 << _MOST_BITS
                if fits and (start := shallowest(goal, axis)):
                    yield from _cheapest(goal, axis, start.shape)


def _cheapest(goal: Goal, axis: Axis, shape: Shape) -> Iterator[Trial]:
    """Try ever wider registers, until one cannot be as cheap as a counter already found.

    The first width is the least that holds two thirds of the levels of `shape`. At each width,
    every series that could be cheap enough is searched by estimates, until the effort is spent. Up
    to three of its counters are then evaluated exactly. The first that passes, and has no trap
    among its unused codes, is yielded if it is within a cell of the cheapest so far.
    """
    narrowest = max(math.ceil(math.log2(shape.levels / 1.5)), 1)
    fewest_cells = math.inf
    for bits in range(narrowest, min(narrowest + _MOST_EXTRA_BITS, _MOST_BITS) + 1):
        if FIXED_CELLS + bits > fewest_cells:
            return
        log.info("Searching counters of %s bits that hold", bits)
        effort = _STATES_TRIED
        for cores in _series(goal, axis, shape, 1 << bits):
            if effort <= 0:
                break
            if not cores or min(map(rough_cells, cores)) + (bits > _QUICK_BITS) > fewest_cells:
                continue
            estimate = cache(goal.estimate_counter)
            trials = (goal.evaluate(estimate(core).core) for core in _meeting(cores, estimate)[:3])
            trial = next((each for each in trials if each.met and _recovers(each.core)), None)
            effort -= estimate.cache_info().currsize << bits
            if trial and (cells := rough_cells(trial.core)) <= fewest_cells + 1:
                fewest_cells = min(fewest_cells, cells)
                yield trial


def _series(goal: Goal, axis: Axis, shape: Shape, states: int) -> Iterator[list[Steps]]:
    """Yield lists of counters near `shape` that differ only in their longer step, which rises.

    The threshold is at the half first, and then at the sixteenths nearest to that of `shape`.

    There is one list for each threshold and short step. The votes are flipped if that puts H0 at
    the bottom, and the longer steps lie around the ratio that `shape` has. The numbers of
    thresholds and of short steps that are tried are tuned.

    A bound on chatter or `Holds` gets a `hysteresis` of all the states, which is a jump to the far
    end. A counter with `hold` allows no step longer than half its states.
    """
    h0_section = axis.decisions.index(0)
    polarity = -1 if h0_section else 1
    ratio = math.exp(polarity * shape.ratios[0])
    share = math.exp(shape.sizes[h0_section]) / shape.levels
    near = sorted(range(1, _PARTS), key=lambda part: abs(part / _PARTS - share))[:4]
    thresholds = dict.fromkeys(states * part // _PARTS for part in (_PARTS // 2, *near))
    # These short steps would make the counter about as deep as `shape`. Whole ones are cheaper.
    fitting = sorted(_SHORT_STEPS, key=lambda step: abs(math.log(step * shape.levels / states)))
    shorts = sorted({*fitting[:6], int(fitting[0]), 1}, key=lambda s: (s % 1 > 0, fitting.index(s)))
    counter = partial(
        Steps,
        states=states,
        votes=tuple(polarity * vote for vote in axis.votes),
        decisions=(0, 1),
        start=0,
        hold=True,
        hysteresis=states if goal.requirement.find(Chatter | Holds) else 0,
    )
    for threshold in filter(None, thresholds):
        # A longer short step would leave under 1/1.6 of the depth of `shape`.
        for short in (step for step in shorts if step * shape.levels < 1.6 * states):
            longs = _long_steps(short, short * max(ratio, 1 / ratio), shape.spans[0])
            pairs = ((long, short) if ratio >= 1 else (short, long) for long in longs)
            yield [
                counter(threshold=threshold, up=up, down=down)
                for up, down in pairs
                if min(up, down) >= 1 and max(up, down) <= states / 2
            ]


def _long_steps(short: float, usual: float, span: float) -> list[float]:
    """List steps around `usual` to go with the step `short`, over a range that grows with `span`.

    They are sixteenths while they are short, and in the end even numbers a few percent apart.

    The 81 steps before rounding are a geometric grid, from e^−0.4 to e^0.4 times `usual` at a span
    of 1. Only one of the two steps may have a fraction.
    """
    steps = usual * np.exp(np.linspace(-0.4, 0.4, 81) * min(span, 1.5))
    fraction = 1 if short % 1 else np.select([steps < 8, steps < 16], [1 / 16, 1 / 4], 1)
    units = np.where(steps < _LONG_STEP, fraction, 2 if short % 2 else 1)
    rounded = np.unique([*np.round(steps / units) * units, math.floor(usual), math.ceil(usual)])
    # Whole steps with a common factor would leave the lowest bits unused.
    return [s for s in rounded.tolist() if s % 1 or short % 1 or math.gcd(int(s), int(short)) == 1]


def _meeting(cores: list[Steps], estimate: Callable[[Steps], Trial]) -> list[Steps]:
    """Find the counters of a series that meet the goal, from the cheapest and most central.

    A longer step helps one decision and harms the other, so the score has one valley. A pattern
    search finds a point in it that meets the goal, and bisection the ends of that interval.

    The pattern search compares the points `reach` away on both sides, and moves to the best or else
    halves the reach. Steps so long that all cost the same need no interval.
    """
    inside = len(cores) // 2
    reach = max(len(cores) // 4, 1)
    while not (here := estimate(cores[inside])).met:
        nearby = (inside, inside - reach, inside + reach)
        around = {n: estimate(cores[n]) for n in nearby if 0 <= n < len(cores)}
        lowest = min(around, key=lambda index: around[index].rank)
        if lowest == inside:
            rise = max(trial.score for trial in around.values()) - here.score
            if reach == 1 or here.score > rise:  # the valley is too shallow to reach 0
                return []
            reach //= 2
        inside = lowest
    if max(cores[inside].up, cores[inside].down) >= _LONG_STEP:
        return [cores[inside]]
    first = bisect_left(cores, True, hi=inside, key=lambda core: estimate(core).met)
    past = bisect_left(cores, True, lo=inside, key=lambda core: not estimate(core).met)
    central = sorted(range(first, past), key=lambda n: abs(2 * n + 1 - first - past))
    return sorted((cores[n] for n in central), key=rough_cells)


def _recovers(core: Decider) -> bool:
    """Tell whether samples lead back from every code of the register that is not in use.

    `distances_to` gives each code's fewest samples to a state that reset can reach, or NEVER. A
    latch is excused, since no sample leads out of its alarm.
    """
    moore = machine(core)
    return core.latch or distances_to(moore.moves[:, :, 0], moore.reached()).max() < NEVER
