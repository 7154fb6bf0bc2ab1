"""Finds the fewest levels that make the two parts of a bucket accurate enough.

The logarithm of each decision's error is nearly linear in the size of its own part, so the secant
method finds both sizes at once, in a few trials.

The *parts* are the levels below the threshold and those from it up, in that order. A *shortfall* is
the decades by which a case misses its bounds on accuracy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from fewbits.design.goal import Goal, Trial
from fewbits.exact.figures import Figures
from fewbits.spec.timed import Bucket

_MOST_ROUNDS = 16
_MOST_TIMED_STATES = 512
_MOST_UNTIMED_STATES = 1 << 13
_EFFORT = 5e8
"""What one sizer may spend. Analyzing a machine with a timer costs the cube of its states."""
_COST_OF_ANY_TRIAL = 64**3


@dataclass
class BucketSizer:
    """Sizes one bucket after another, each starting from the last, until its effort is spent."""

    goal: Goal
    _spent: float = 0
    # Sizes are remembered in units of the longer step, so that they carry over to other steps.
    _last_sizes_in_steps: Sequence[float] = (4, 4)
    _least_total_in_steps: float = math.inf

    def sized(self, bucket: Bucket) -> Trial | None:
        """Return the estimate for `bucket` at the least sizes that are accurate, or else None.

        It starts from the sizes of the last bucket. Each round analyzes one pair of sizes, records
        for each part the worst shortfall among the cases of its decision, and lets `_next_size`
        choose from that history. It stops when the sizes repeat or grow out of reach.
        """
        goal = self.goal
        step = max(bucket.up, bucket.down)
        has_timer = bucket.interval > 1
        # The chain has a state for each level and source state, and twice that with `once`'s flag.
        states_per_level = max(goal.source_states) << bucket.once
        most_states = _MOST_TIMED_STATES if has_timer else _MOST_UNTIMED_STATES
        # A bucket that needs about four times the steps of the smallest so far is given up.
        most = int(min(most_states // states_per_level, 4 * self._least_total_in_steps * step + 8))
        sizes = tuple(
            min(math.ceil(steps * step), most // 2) for steps in self._last_sizes_in_steps
        )
        if self._spent >= _EFFORT or min(sizes) < 1:
            return None

        @cache
        def figures(sizes: tuple[int, ...]) -> Figures:
            """Return the figures of the bucket with these `sizes`, and charge their cost."""
            states = sum(sizes) * states_per_level
            # Without a timer the cost is linear in the states, with a tuned weight for each.
            self._spent += _COST_OF_ANY_TRIAL + (states**3 if has_timer else 4000 * states)
            return goal.figures(replace(bucket, sizes=sizes))

        histories: list[dict[int, float]] = [{}, {}]
        best = None
        for _ in range(_MOST_ROUNDS):
            if sum(sizes) > most:
                break
            shortfalls = goal.shortfalls(figures(sizes))
            if max(shortfalls) <= 0 and (best is None or sum(sizes) < sum(best)):
                best = sizes
            for history, size, decision in zip(histories, sizes, bucket.decisions, strict=True):
                history[size] = float(max(shortfalls[[c.decision == decision for c in goal.cases]]))
            last = sizes
            sizes = tuple(map(_next_size, histories))
            if sizes in (last, best):
                break
        if best is None:
            return None
        self._last_sizes_in_steps = [size / step for size in best]
        self._least_total_in_steps = min(self._least_total_in_steps, sum(self._last_sizes_in_steps))
        return goal.estimate(replace(bucket, sizes=best), figures(best))


def _next_size(history: dict[int, float]) -> Any:
    """Choose the next size for a part, from the shortfall in decades at each size tried.

    It lies between the largest that failed and the least that passed, or else is the latter.

    The guess is where the secant through the two sizes with shortfalls nearest to 0 crosses 0.
    """
    failed = max((size for size, shortfall in history.items() if shortfall > 0), default=0)
    passed: Any = min((size for size in history if size > failed), default=math.inf)
    near, *others = sorted(history, key=lambda size: abs(history[size]))
    shortfall = history[near]
    slope = (history[others[0]] - shortfall) / (others[0] - near) if others else 0
    if -math.inf < slope < 0:
        guess = math.ceil(near - shortfall / slope)
    elif others or math.isinf(shortfall):  # The secant is of no use, so grow or bisect.
        guess = 3 * failed if passed == math.inf else (failed + passed) // 2
    else:  # A second point nearby gives the first secant.
        guess = near + max(near // 8, 1) * (1 if shortfall > 0 else -1)
    return max(min(guess, passed - 1), failed + 1)
