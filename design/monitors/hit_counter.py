"""Sizes the counter that turns a predictor's hits into an alarm soonest.

Each entry of `p` is a source's predictability: the chance of the likeliest symbol in each context.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import count

from fewbits.design.goal import Goal
from fewbits.design.monitors.hit_rates import tuned_steps
from fewbits.design.monitors.learning import monitor_figures
from fewbits.spec.bounds import MAX_DESIGN_BITS, Chatter
from fewbits.spec.core import bits_for
from fewbits.spec.line import Steps
from fewbits.spec.monitor import Monitor
from fewbits.spec.predictor import Predictor
from fewbits.spec.requirement import Requirement

_ROUNDING = 0.15
"""This share of the steps' margin over a good source may go, for a rounder step."""

_MOST_EXTRA_BITS = 5
"""A bad source has been seen to need up to ten times the levels of a good one."""


def fastest_monitor(predictor: Predictor, p: Sequence[float], asked: Requirement) -> Monitor | None:
    """Return the monitor with the narrowest such counter, if it meets `asked`.

    `p` has one good source and one bad. The steps suit the hits that the predictor usually has, and
    not the fewer that can be relied on. So the way up to the alarm is short, and the levels above
    it absorb any run of misses.

    The widths rise from the least that holds the good case's evidence. At each, bisection finds the
    lowest threshold that is accurate for the good source, case 0. The first width that is then
    accurate for the bad source too is the only one checked against all the bounds.

    `tuned_steps` gives the nats that a hit and a miss count for, and a level is worth the lesser.
    """
    goal = Goal(asked)
    up, down = tuned_steps(predictor, *p)
    rise, fall = _rounded_steps(up, down, p[0])

    def monitor(threshold: int) -> Monitor:
        """Return the monitor whose counter has the present `states`, and this `threshold`.

        A bound on chatter gets a `hysteresis` of all the states, which is a jump to the far end.
        """
        counter = Steps(
            states=states, threshold=threshold, up=rise, down=fall, decisions=(0, 1), start=0,
            hysteresis=states if asked.find(Chatter) else 0,
        )  # fmt: skip
        return Monitor(predictor=predictor, decider=counter)

    def is_accurate(threshold: int, case: int = 0) -> bool:
        """Tell whether that monitor's quick estimates meet the bounds on accuracy in `case`."""
        figures = monitor_figures(monitor(threshold), asked.cases)
        return all(target.estimate(figures).met for target in goal.accuracy_targets[case])

    narrowest = max(bits_for(math.ceil(goal.nats_required[0] / min(up, down))), 1)
    for bits in range(narrowest, min(narrowest + _MOST_EXTRA_BITS, MAX_DESIGN_BITS) + 1):
        states = 1 << bits
        # The threshold is the lowest that a good source seldom enough reaches.
        threshold = bisect_left(range(states), True, lo=1, key=is_accurate)
        if threshold < states and is_accurate(threshold, case=1):
            figures = monitor_figures(core := monitor(threshold), asked.cases)
            return core if all(bound.check(figures).met for bound in asked.bounds) else None
    return None


def _rounded_steps(up: float, down: float, good: float) -> tuple[float, float]:
    """Scale the shorter step to 1, and round the other to few binary places, toward the alarm.

    It adds binary places until the rounded steps keep most of their margin over the `good` rate.
    """

    def margin(up: float, down: float) -> float:
        """Return how far above `good` the hit rate lies at which the steps balance."""
        return down / (up + down) - good

    unit = min(up, down)
    for parts in (1 << places for places in count()):
        rise, fall = math.ceil(up / unit * parts) / parts, math.floor(down / unit * parts) / parts
        if margin(rise, fall) >= (1 - _ROUNDING) * margin(up, down):
            break
    return rise, fall
