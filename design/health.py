"""Finds the health test with the fewest flip-flops that may stand in for both approved ones.

Section 4.5 of NIST SP 800-90B allows any test that (a) catches a stuck source in time and (b)
likely catches one that has lost half its entropy. Every short pair of steps is tried, each with the
lowest top that keeps false alarms rare.

The test keeps a candidate value and a count. A match adds `up`, and reaching `top` is the alarm. A
miss subtracts `down`. The candidate is replaced below 0, or after `patience` misses in a row.

A claim's `stuck_limit` is the run of one value that (a) wants caught. Its `likeliest` is the
highest chance that it allows a value, and `weakened` is that chance at half the entropy. Criterion
(b) wants an alarm within `WEAK_SAMPLES`, with a chance of `WEAK_CHANCE`.
"""

import logging
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from fewbits.exact.health.smallest import (
    highest_passing_share,
    least_detection,
    least_mean_time,
    longest_stuck,
    mean_time,
    transitions_of,
)
from fewbits.exact.health.sources import weakened
from fewbits.spec.errors import ImpossibleError
from fewbits.spec.health import MAX_SMALL_STATES, WEAK_CHANCE, WEAK_SAMPLES, SmallHealth

log = logging.getLogger(__name__)

_STEPS = range(1, 9)
_LONG_STEPS_DOWN = [round(2 ** (quarter / 4)) for quarter in range(13, 41)]
"""These are for a low entropy, where a miss is rare and so says much."""


def smallest(claim: SmallHealth) -> SmallHealth:
    """Return the smallest test with the entropy, width and alpha of `claim`.

    Of those with the fewest bits it is the plainest, and then the quickest on a weakened source.

    The plainest has the narrowest count of misses, and then a step of 1. Criterion (a) and the mean
    delay are checked for every test, and the costly criterion (b) only in order of merit.
    That holds from any state, so it implies a mean delay of at most `WEAK_SAMPLES / WEAK_CHANCE`.
    """
    log.info("Searching for the smallest test")
    costs = {}
    for keys in _steps_and_patience():
        core = _with_lowest_top(claim, *keys)
        if core and longest_stuck(moves := transitions_of(core)) <= claim.stuck_limit:
            delay = mean_time(moves, weakened(claim))
            if delay <= WEAK_SAMPLES / WEAK_CHANCE:  # else criterion (b) is out of reach
                costs[core] = core.state_bits, core.miss_bits, min(core.up, core.down) > 1, delay
    for core in filter(_catches_weakened, sorted(costs, key=costs.__getitem__)):
        return core
    raise ImpossibleError(
        f"no test of one candidate was found that meets section 4.5 at entropy {claim.entropy:g} "
        f"and alpha {claim.formatted_alpha}; raise alpha, or use the approved tests"
    )


def _catches_weakened(core: SmallHealth) -> bool:
    """Tell whether criterion (b) is met: for bits, by every sequence with the weakened share.

    `least_detection` bounds the chance of that alarm from below. For bits there is a loophole if
    some sequence, such as a fixed pattern, has the weakened share of one value and raises no alarm.
    """
    moves = transitions_of(core)
    has_loophole = core.width == 1 and highest_passing_share(moves) >= core.weakened
    return not has_loophole and least_detection(moves, core) >= WEAK_CHANCE


def _steps_and_patience() -> Iterator[tuple[int, int, int | None]]:
    """Yield the values to try for a test's `up`, `down` and `patience`.

    Without patience they are the pairs of steps that have no common factor. With a short patience,
    the step down is 0 or 1.
    """
    for up, down in *product(_STEPS, _STEPS), *product([1], _LONG_STEPS_DOWN):
        if math.gcd(up, down) == 1:
            yield up, down, None
    # For bits at a tiny alpha, where a step down of 3 misses criterion (b) and one of 2 misses (a).
    yield 1, 2, 32
    for patience in range(2, 9):
        yield 1, 0, patience
        yield from product(_STEPS, [1], [patience])


def _with_lowest_top(
    claim: SmallHealth, up: int, down: int, patience: int | None
) -> SmallHealth | None:
    """Find the lowest top that keeps false alarms 1/alpha apart. A higher one only detects less.

    The mean time to a false alarm rises with the top, so bisection finds it. A top above `up` times
    the stuck limit could not catch a stuck source in time.
    """

    def with_top(top: int) -> SmallHealth:
        return replace(claim, up=up, down=down, patience=patience, top=top)

    def is_quiet(top: int) -> bool:
        return least_mean_time(transitions_of(with_top(top)), claim.likeliest) >= 1 / claim.alpha

    highest = min(up * claim.stuck_limit, MAX_SMALL_STATES // (patience or 1))
    tops = range(max(up, down) + 1, highest + 1)
    if not tops or not is_quiet(highest):
        return None
    return with_top(tops[bisect_left(tops, True, key=is_quiet)])
