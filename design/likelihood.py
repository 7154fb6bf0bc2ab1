"""The counter that steps by likelihood: the fastest kind, and the start of every search."""

import math

import numpy as np

from fewbits.design.axis import Axis
from fewbits.design.goal import Goal
from fewbits.design.shape import Shape
from fewbits.design.tune import Tuned
from fewbits.spec.requirement import MAX_DESIGN_BITS

_ROUNDS = 12
_LEAST_DEPTH = 0.5


def estimate(goal: Goal, axis: Axis) -> Shape:
    """Its proportions, from the rule that each nat of depth divides the error by e."""
    depths = np.maximum(goal.decades * math.log(10), _LEAST_DEPTH)
    return Shape.likelihood(axis, depths, goal.requirement.hysteresis)


def shallowest(goal: Goal, axis: Axis) -> Tuned | None:
    """With just the depths that the bounds on error need, or None if that is past the limit."""
    depths = np.maximum(goal.decades * math.log(10), _LEAST_DEPTH)
    accurate: list[Tuned] = []
    for attempt in range(1, _ROUNDS + 1):
        shape = Shape.likelihood(axis, depths, goal.requirement.hysteresis)
        if shape.levels > 1 << MAX_DESIGN_BITS:
            break
        states = max(math.ceil(shape.levels), len(shape.sizes))
        trial = goal.judge(shape.core(states))
        excess = np.clip(goal.excess(trial.figures), -2, 2) * math.log(10)
        if trial.inaccuracy <= 0:
            accurate.append(Tuned(shape, trial))
            if excess.min() > -0.5 or attempt > 3:
                break
        # Steps are rounded, so each round aims a little further past the bound.
        depths = np.maximum(depths + excess + 0.02 * attempt**2, _LEAST_DEPTH)
    return min(accurate, key=lambda tuned: tuned.shape.levels, default=None)
