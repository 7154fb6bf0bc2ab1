"""The health test with the fewest flip-flops that may stand in for both approved ones."""

import logging
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from fewbits.exact.health.smallest import (
    highest_passing_share,
    least_detection,
    least_mean_time,
    longest_stuck,
    mean_time,
    walk_of,
)
from fewbits.exact.health.sources import weakened
from fewbits.spec.errors import ImpossibleError
from fewbits.spec.health import MAX_SMALL_STATES, WEAK_CHANCE, WEAK_SAMPLES, SmallHealth

log = logging.getLogger(__name__)

_STEPS = range(1, 9)
_PATIENCES = range(2, 9)
_LONG_DOWNS = [round(2 ** (quarter / 4)) for quarter in range(13, 41)]
"""For a low entropy, where a miss is rare and so says much."""


class _Shape(NamedTuple):
    up: int
    down: int
    patience: int | None = None


def smallest(claim: SmallHealth) -> SmallHealth:
    """One with the entropy, width and alpha of `claim`.

    Of those with the fewest bits it is the plainest, and then the quickest on a weakened source.
    """
    log.info("Searching for the smallest test")
    quiet = filter(None, (_just_quiet_enough(claim, shape) for shape in _shapes()))
    prompt = (core for core in quiet if longest_stuck(walk_of(core)) <= claim.stuck_limit)
    delays = {core: mean_time(walk_of(core), weakened(claim)) for core in prompt}

    def cost(core: SmallHealth) -> tuple[float, ...]:
        return core.state_bits, core.miss_bits, min(core.up, core.down) > 1, delays[core]

    for core in sorted(delays, key=cost):
        has_a_chance = delays[core] <= WEAK_SAMPLES / WEAK_CHANCE
        if has_a_chance and _catches_weakened(core):
            return core
    raise ImpossibleError(
        f"no test of one candidate was found that meets section 4.5 at entropy {claim.entropy:g} "
        f"and alpha {claim.spelled_alpha}; raise alpha, or use the approved tests"
    )


def _catches_weakened(core: SmallHealth) -> bool:
    """Say whether criterion (b) is met: for bits, by every sequence with the weakened share."""
    walk = walk_of(core)
    if core.width == 1 and highest_passing_share(walk) >= core.weakened:
        return False
    return least_detection(walk, core) >= WEAK_CHANCE


def _shapes() -> Iterator[_Shape]:
    yield from (_Shape(*steps) for steps in product(_STEPS, _STEPS) if math.gcd(*steps) == 1)
    yield from (_Shape(1, down) for down in _LONG_DOWNS)
    # For bits at a tiny alpha, where a step down of 3 misses criterion (b) and one of 2 misses (a).
    yield _Shape(1, 2, 32)
    for patience in _PATIENCES:
        yield _Shape(1, 0, patience)
        yield from (_Shape(up, 1, patience) for up in _STEPS)


def _just_quiet_enough(claim: SmallHealth, shape: _Shape) -> SmallHealth | None:
    """With the lowest top that keeps false alarms 1/alpha apart. A higher one only detects less."""

    def with_top(top: int) -> SmallHealth:
        return replace(claim, **shape._asdict(), top=top)

    def is_quiet(top: int) -> bool:
        return least_mean_time(walk_of(with_top(top)), claim.likeliest) >= 1 / claim.alpha

    highest = min(shape.up * claim.stuck_limit, MAX_SMALL_STATES // (shape.patience or 1))
    tops = range(max(shape.up, shape.down) + 1, highest + 1)
    if not tops or not is_quiet(tops[-1]):
        return None
    return with_top(tops[bisect_left(tops, True, key=is_quiet)])
